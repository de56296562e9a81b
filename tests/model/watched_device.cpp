#include "tests/model/watched_device.h"

namespace hyperclr::model_tests {
namespace {

// An allocator is a plain function with no state, so a counter for each kind of memory is global.
int64_t allocation_count = 0;

template <bool kOnGpu>
Memory counted(Memory memory) {
  static const Memory inner = memory;
  return {[](size_t bytes) {
            ++allocation_count;
            return inner.allocate(bytes);
          },
          inner.release};
}

}  // namespace

struct WatchedDevice::Relay {
  static const OpTable& table() {
    static constexpr OpTable kOps = OpTable::of<Relay>();
    return kOps;
  }

  static void call(const Hooks& hooks, std::type_index type, const void* op) {
    if (const auto hook = hooks.find(type); hook != hooks.end()) hook->second(op);
  }

  template <class Op>
  static void run(const Op& op, Device& device) {
    auto& watched = static_cast<WatchedDevice&>(device);
    ++watched.ops_launched_;
    call(watched.before_, typeid(Op), &op);
    watched.inner_.run(op);
    call(watched.after_, typeid(Op), &op);
  }
};

WatchedDevice::WatchedDevice(Device& inner, Launches launches)
    : Device(Relay::table(),
             inner.is_gpu() ? counted<true>(inner.memory()) : counted<false>(inner.memory())),
      inner_(inner),
      launches_(launches) {}

void WatchedDevice::nudge(float* value, float amount) {
  float copy = 0;
  download(&copy, value, sizeof(copy));
  copy += amount;
  upload(value, &copy, sizeof(copy));
}

int64_t WatchedDevice::allocations() { return allocation_count; }

}  // namespace hyperclr::model_tests
