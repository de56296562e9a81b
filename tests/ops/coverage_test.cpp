// An op that joins OpTable without a case fails here.
#include <gtest/gtest.h>

#include <set>
#include <typeindex>

#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

// The CPU, with a note of each op that it is asked to run.
class Recorder final : public Device {
 public:
  explicit Recorder(Device& cpu) : Device(table(), cpu.memory()), cpu_(cpu) {}

  bool is_gpu() const override { return false; }
  std::string description() const override { return cpu_.description(); }
  void upload(void* to, const void* from, size_t bytes) override { cpu_.upload(to, from, bytes); }
  void download(void* to, const void* from, size_t bytes) override {
    cpu_.download(to, from, bytes);
  }
  void zero(void* data, size_t bytes) override { cpu_.zero(data, bytes); }
  void wait() override { cpu_.wait(); }

  template <class... Ops>
  std::vector<std::string> never_run(const Table<Ops...>&) const {
    std::vector<std::string> names;
    for (const std::type_index op : {std::type_index(typeid(Ops))...}) {
      if (!seen_.contains(op)) names.emplace_back(op.name());
    }
    return names;
  }

  static const OpTable& table() {
    static const OpTable ops = OpTable::of<BackEnd>();
    return ops;
  }

 private:
  struct BackEnd {
    template <class Op>
    static void run(const Op& op, Device& device) {
      auto& recorder = static_cast<Recorder&>(device);
      recorder.seen_.emplace(typeid(Op));
      recorder.cpu_.run(op);
    }
  };

  Device& cpu_;
  std::set<std::type_index> seen_;
};

TEST(table, runs_every_op) {
  const auto cpu = open_cpu(1);
  Recorder recorder(*cpu);
  for (const Case& row : all_cases()) {
    Trial trial(recorder, kSetups[0], false);
    row.run(trial);
  }
  EXPECT_EQ(recorder.never_run(Recorder::table()), std::vector<std::string>{});
}

}  // namespace
}  // namespace hyperclr::op_tests
