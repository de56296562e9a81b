#include "model/train/graph_start.h"

#include <Eigen/Core>

#include <cmath>

#include "model/base/parallel.h"

namespace hyperclr {
namespace {

using Table = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr int kRounds = 3;
constexpr float kOwnWeight = 0.5F;
constexpr float kDeviation = 0.05F;  // of what is added

// y = x / 2 + the mean of its neighbours, by the edges' weights
void smooth(const Sparse& ifdg, const Table& x, Table& y, int threads) {
  share_out_rows(ifdg.rows(), threads, [&](int /*thread*/, int32_t item) {
    float total = 0;
    y.row(item).setZero();
    for (int64_t edge = ifdg.offsets[item]; edge < ifdg.offsets[item + 1]; ++edge) {
      const float weight = std::exp(ifdg.values[edge]);
      y.row(item) += weight * x.row(ifdg.columns[edge]);
      total += weight;
    }
    y.row(item) = kOwnWeight * x.row(item) + y.row(item) / (total > 0 ? total : 1);
  });
}

}  // namespace

// A few rounds of power iteration. Centring removes the one direction that all rows would share.
void add_graph_start(const Sparse& ifdg, std::span<float> embeddings, int threads) {
  const int64_t dim = std::ssize(embeddings) / ifdg.rows();
  Eigen::Map<Table> start(embeddings.data(), ifdg.rows(), dim);
  Table x = start;
  Table y(x.rows(), dim);
  for (int round = 0; round < kRounds; ++round) {
    smooth(ifdg, x, y, threads);
    Eigen::RowVectorXf mean = Eigen::RowVectorXf::Zero(dim);
    for (const auto row : y.rowwise()) mean += row / static_cast<float>(y.rows());
    share_out_rows(ifdg.rows(), threads, [&](int /*thread*/, int32_t item) {
      x.row(item) = (y.row(item) - mean).normalized();
    });
  }
  start += kDeviation * std::sqrt(static_cast<float>(dim)) * x;
}

}  // namespace hyperclr
