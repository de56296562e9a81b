// Whether a folder holds the run that a study needs there.
#pragma once

#include "model/run/request.h"

namespace hyperclr::study {

struct RunState {
  enum Kind { absent, unfinished, finished, foreign };

  Kind kind;
  std::string difference;  // of a foreign run
};

// `events` is the fingerprint of `data`. Throws if the folder is in use, or holds other things.
RunState state_of_run(const std::filesystem::path& folder, const Settings& wanted,
                      const Dataset& data, const Fingerprint& events);

}  // namespace hyperclr::study
