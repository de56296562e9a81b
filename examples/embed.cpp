// Trains on columns in memory, or on the log that is named, and recommends.
#include <hyperclr/hyperclr.h>

#include <iostream>

int main(int argc, char** argv) try {
  const std::vector<std::string> menu{"soup", "salad", "fish", "cake", "tea", "mint"};
  std::vector<int64_t> guests;
  std::vector<std::string> dishes;
  for (int guest = 0; guest < 200; ++guest) {
    for (int course = 0; course < 5; ++course) {
      guests.push_back(guest);
      dishes.push_back(menu[(guest + course) % menu.size()]);
    }
  }
  hyperclr::LogSource log = hyperclr::frame_of({{"user", guests}, {"item", dishes}});
  if (argc > 1) log = argv[1];

  hyperclr::TrainOptions options;
  options.settings = {"epochs=3", "dim=32"};
  const auto monitor = hyperclr::text_monitor([](std::string_view text) { std::cerr << text; });
  const hyperclr::TrainedModel model = hyperclr::train(log, options, monitor);
  std::cout << "Test NDCG@10: " << model.metrics().at("test/full/ndcg@10") << '\n';

  const hyperclr::Answer answer = model.recommend({.history = {"salad", "fish"}, .list = {.k = 3}});
  for (const auto [item, score] : answer.items) {
    std::cout << model.item_ids()[item] << ' ' << score << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
