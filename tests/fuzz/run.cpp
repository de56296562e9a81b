// Run folders. The first line names a model, and each other line is an edit: see sample_run.h.
#include "api/programs/answer_text.h"
#include "model/evaluate/assessment.h"
#include "model/recommend/recommender.h"
#include "model/run/layout.h"
#include "tests/fuzz/sample_run.h"
#include "tests/fuzz/target.h"

namespace hyperclr::fuzz {
namespace {

void use_run(const std::filesystem::path& folder) {
  const Run run = load_run(folder);
  accepted([&] {
    const EarlierRun earlier{run.log, run.split, run.refitted};
    assess(*open_cpu(1), run.model, earlier, held_out_test_set(earlier), std::array{3});
  });

  const Recommender recommender(
      run, [] { return open_cpu(1); }, {.exclude = {"i9"}}, check_message);
  const auto print = [&](const std::string& user, const Answer& answer) {
    const std::string rows = answer_csv({run.log.item_ids, run.catalog.titles}, answer, &user);
    for (std::string_view rest = rows; !rest.empty();) check_message(take_until(rest, "\n"));
  };
  accepted([&] { recommender.recommend_each(run.log, {}, print); });
  accepted([&] { print("", recommender.recommend({.history = {"i1", "new", "i2"}})); });
  accepted([&] { print("", recommender.similar(run.log.item_ids.back(), {})); });
}

// For one step, since an edit may ask for a million epochs.
void resume(const std::filesystem::path& file) {
  const auto& [log, split] = sample_data();
  const Observer observer{.note = check_message,
                          .progress = [](const Progress&) { throw std::runtime_error("enough"); }};
  train(*open_cpu(1), log, split, read_checkpoint(file).state, /*refit=*/true, observer);
}

}  // namespace

void try_input(std::string_view input) {
  const RunFiles& sound = sample_run(std::string(take_until(input, "\n")));
  RunFiles files = sound;
  while (!input.empty()) edit(files, take_until(input, "\n"));
  forge(files, scratch());
  if (files.at(layout::kCheckpoint) == sound.at(layout::kCheckpoint)) {
    accepted([] { use_run(scratch()); });
  } else {
    accepted([] { resume(scratch() / layout::kCheckpoint); });
  }
}

}  // namespace hyperclr::fuzz
