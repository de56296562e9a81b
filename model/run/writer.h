#pragma once

#include "model/base/files.h"
#include "model/run/checkpoint.h"
#include "model/run/folder.h"

namespace hyperclr {

// Locks a folder and writes runs to it. It is made before training, so a bad path fails early.
// Whenever the process dies, the folder is left with one whole run or none, and the same goes for
// its checkpoint.
class RunWriter {
 public:
  // Throws if the folder holds anything but a run and a checkpoint, or has another writer.
  explicit RunWriter(std::filesystem::path folder);

  bool holds_run() const;
  bool holds_checkpoint() const;

  // Throws if a run of so many events has under a tenth of those of the folder's run.
  void refuse_far_smaller(int64_t events) const;

  Checkpoint read_checkpoint() const;
  void save_checkpoint(const JobRecord& job, const TrainingState& state) const;
  void discard_checkpoint() const;

  // Takes the place of the earlier run and of the checkpoint, once all of it is on the disk.
  void save(const Run& run, RunFiles reports) const;

 private:
  // Holds the folder against other writers. Folders that it made go again if they stay empty.
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& folder);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    std::optional<OutputFolder> made_;
    int descriptor_;
  };

  void check_contents() const;
  void finish_replacing() const;

  std::filesystem::path folder_;
  Lock lock_;
};

}  // namespace hyperclr
