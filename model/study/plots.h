#pragma once

#include "model/data/dataset.h"
#include "model/study/results.h"

namespace hyperclr::study {

struct Plot {
  std::string name;  // for a file
  std::string svg;
};

// A study lacks these if it has nothing to show in them.
inline constexpr std::array kOptionalPlots{"differences", "repeats"};

struct Plots {
  std::vector<Plot> scores;
  std::vector<Plot> learning;
  std::vector<Plot> slices;
};

Plots plots_of(const Results& results, const Dataset& data);

}  // namespace hyperclr::study
