// The test targets, divided into groups that are scored apart.
#pragma once

#include "model/data/dataset.h"
#include "model/evaluate/evaluation.h"
#include "model/report/chart.h"

namespace hyperclr::report {

struct Slicing {
  std::string name;             // for a file
  Chart chart;                  // has a category for each group, and no series yet
  std::vector<uint8_t> groups;  // of each target
  std::vector<double> weights;

  // The weighted mean of the targets' gains in each group.
  std::vector<Point> scores(std::span<const double> gains) const;
};

// By the length of the history, by the popularity of the item and, if repeats are not rare, by
// that.
std::vector<Slicing> slice_test_targets(const Dataset& data, std::span<const Query> targets);

}  // namespace hyperclr::report
