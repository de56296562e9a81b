// The C++ side of bench/api.py. Does one task through the shared library, and prints its seconds.
#include <hyperclr/hyperclr.h>

#include <iostream>

#include "model/base/stopwatch.h"

namespace hyperclr {
namespace {

// The log is first laid out in columns, which is not timed.
double read_columns(const std::string& file) {
  const Sequences log = read_sequences(file);
  std::vector<int64_t> users;
  std::vector<int64_t> items;
  std::vector<int64_t> times;
  for (size_t user = 0; user < log.user_ids.size(); ++user) {
    users.resize(log.offsets[user + 1], std::stoll(log.user_ids[user]));
  }
  for (size_t event = 0; event < log.items.size(); ++event) {
    items.push_back(std::stoll(log.item_ids[log.items[event]]));
    times.push_back(log.times[event] / 1'000'000);
  }
  const Stopwatch watch;
  read_sequences(frame_of({{"user", users}, {"item", items}, {"time", times}}));
  return watch.seconds();
}

double seconds_of(const std::string& task, const std::string& input, const std::string& detail) {
  if (task == "read") return read_columns(input);
  const Stopwatch watch;
  if (task == "train") {
    TrainOptions options;
    options.settings = {"epochs=1"};
    options.out = detail;
    options.overwrite = true;
    train_to_folder(input, options);
  } else if (task == "one") {
    load(input).recommend({.user = detail});
  } else {
    load(input).recommend_all({}, [](const std::string&, const Answer&) {});
  }
  return watch.seconds();
}

}  // namespace
}  // namespace hyperclr

int main(int argc, char** argv) try {
  if (argc < 3) throw hyperclr::UsageError("bench/api.py runs this");
  std::cout << hyperclr::seconds_of(argv[1], argv[2], argc > 3 ? argv[3] : "") << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
