// The contents of checkpoint.safetensors: all that --resume needs, apart from the log.
#pragma once

#include <iosfwd>

#include "model/run/request.h"
#include "model/train/trainer.h"

namespace hyperclr {

class Safetensors;

// What a checkpoint knows besides the state of training.
struct JobRecord {
  Request request;
  std::string started_from;           // the id of the run that `request.init_from` named
  std::optional<Fingerprint> events;  // none until the log has been read
  double seconds = 0;                 // spent so far
};

struct Checkpoint {
  JobRecord job;
  TrainingState state;
};

void write_checkpoint(std::ostream& out, const JobRecord& job, const TrainingState& state);
// Throws, naming the file, if it is damaged or of a newer format.
Checkpoint read_checkpoint(const std::filesystem::path& path);
// Trusts that write_checkpoint() has just made these bytes.
Checkpoint decode_checkpoint(std::string_view bytes);

// Of the arrays. The file's metadata holds it.
std::string checkpoint_checksum(const Safetensors& file);

// Differs between any two checkpoints, and is empty for any other file. It reads only the start.
std::string checkpoint_id(const std::filesystem::path& file);

}  // namespace hyperclr
