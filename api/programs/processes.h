// The processes that mpirun or srun starts; see docs/ranks.md. The public interface starts none.
#pragma once

#include <memory>
#include <stdexcept>

#include "include/hyperclr/train.h"

namespace hyperclr {

class Processes;

// These two read the environment, so they need no MPI.
int process_count();
bool is_first_process();

// Gives back the cores that a launcher held this process from unasked. Call it before any thread
// starts.
void claim_cores();

// What Hardware::threads = 0 stands for.
int default_threads();

// This process has failed, and could not tell the others. It must report that itself.
struct FailedAlone : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// All the processes, which may be just this one. Each makes the same calls, and what fails in one
// throws in all.
class TrainingGroup {
 public:
  // Starts MPI if there are several.
  TrainingGroup();
  ~TrainingGroup();

  // Only the first process gets metrics.
  TrainResult train_to_folder(const LogSource& log, const TrainOptions& options,
                              const Monitor& monitor);

  // Times training steps and, with `by_op`, each op. Only the first process gets the table.
  std::string time_steps(const LogSource& log, const TrainOptions& options, int32_t steps,
                         bool by_op, const Note& note);

 private:
  void together(const std::function<void()>& work);

  std::unique_ptr<Processes> processes_;
};

}  // namespace hyperclr
