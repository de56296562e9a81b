#include "tests/model/fixtures.h"

#include <array>
#include <cstdlib>
#include <sstream>

#include "model/networks/network.h"
#include "model/run/model_file.h"

namespace hyperclr::model_tests {

Settings settings_with(const std::string& assignments, std::string_view model) {
  Settings settings = model_named(model).preset;
  std::istringstream words(assignments);
  for (std::string word; words >> word;) apply_assignment(settings, word);
  return settings;
}

Settings small_settings(const std::string& assignments, std::string_view model) {
  Settings settings = settings_with(kSmall + assignments, model);
  settings.lr.choose(0.003);
  settings.loss_scale.choose(10);
  settings.dropout.choose(0.5);
  settings.graph_max_neighbours.choose(128);
  settings.attention_dropout = 0.2;
  return settings;
}

Histories histories_of(const Lists& lists) {
  Histories histories;
  for (const Integers& list : lists) {
    histories.items.insert(histories.items.end(), list.begin(), list.end());
    histories.offsets.push_back(std::ssize(histories.items));
  }
  return histories;
}

Lists lists_of(const Histories& histories) {
  Lists lists;
  for (int32_t user = 0; user < histories.users(); ++user) {
    lists.emplace_back(histories.of(user).begin(), histories.of(user).end());
  }
  return lists;
}

namespace {

Histories make_odd_histories() {
  Histories histories = histories_of({{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 0, 10},
                                      {5, 11},
                                      {27, 27},
                                      {28},
                                      {10, 11, 12, 13, 3, 14, 15, 16},
                                      {16, 17, 18, 16, 19},
                                      {19, 20, 21},
                                      {21, 22, 23, 24, 22, 2},
                                      {24, 25, 26, 3},
                                      {7, 3, 12, 18, 25}});
  constexpr int64_t kSecond = 1'000'000;
  constexpr std::array<int64_t, 7> kWaits{kSecond,          0,           90 * kSecond,         300,
                                          86'400 * kSecond, 5 * kSecond, 100'000'000 * kSecond};
  int64_t now = 0;
  for (size_t event = 0; event < histories.items.size(); ++event) {
    histories.times.push_back(now += kWaits[event % kWaits.size()]);
  }
  return histories;
}

}  // namespace

const Histories& odd_histories() {
  static const Histories histories = make_odd_histories();
  return histories;
}

std::vector<float> lively_weights(const Settings& settings, int32_t items, int32_t users) {
  std::vector<float> weights =
      make_network(settings, {items, users})->parameters().initial_values(1);
  const Random noise(2, Draw::weights);
  for (uint32_t i = 0; i < weights.size(); ++i) weights[i] += 0.6F * (noise.uniform(i) - 0.5F);
  return weights;
}

void DeviceFixture::open(const std::string& kind) {
  try {
    device = kind == "cpu" ? open_cpu(2) : open_cuda();
  } catch (const std::runtime_error& error) {
    if (kind == "cpu" || std::getenv("HYPERCLR_REQUIRE_GPU") != nullptr) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

std::string encode_model(const Model& model) {
  std::ostringstream out;
  write_model(out, model);
  return out.str();
}

}  // namespace hyperclr::model_tests
