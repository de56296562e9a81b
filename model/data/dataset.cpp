#include "model/data/dataset.h"

#include "model/errors.h"

namespace hyperclr {

Dataset read_dataset(std::span<const std::filesystem::path> files, const ReadOptions& reading,
                     const SplitOptions& splitting, const Note& note, const EarlierRun* earlier) {
  if (splitting.kind != SplitKind::last || earlier != nullptr) {
    throw UsageError("only --split last from a fresh start is built so far");
  }
  Dataset data{.log = read_log(files, reading, note)};
  data.split = split_last(data.log.histories);
  if (data.split.valid.empty()) {
    throw std::runtime_error("no user has three events, so none can be held out; use a longer log");
  }
  if (std::ssize(data.split.training.items) == data.split.training.users()) {
    throw std::runtime_error(
        "no user keeps two events once the last two are held out, so there is nothing to learn "
        "from; use a longer log");
  }
  return data;
}

}  // namespace hyperclr
