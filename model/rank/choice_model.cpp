#include "model/rank/choice_model.h"

#include <Eigen/Cholesky>

#include "model/base/parallel.h"

namespace hyperclr {
namespace {

using Options = Eigen::Map<const Eigen::MatrixXf>;  // a column for each option

}  // namespace

// Of the negated log-likelihood.
struct Choices::Slopes {
  double loss;
  Eigen::VectorXd gradient;
  Eigen::MatrixXd curvature;  // its lower triangle
};

void Choices::add(std::span<const float> options, int32_t chosen) {
  const Options all(options.data(), signals_, std::ssize(options) / signals_);
  float* kept = lists_.emplace_back(options.size()).data();
  Eigen::MatrixXf::Map(kept, all.rows(), all.cols()) = all.colwise() - all.col(chosen);
}

// loss = Σ log Σ_x exp(w·x),  gradient = Σ E[x],  curvature = Σ Cov[x]
Choices::Slopes Choices::slopes_of(std::span<const std::vector<float>> lists,
                                   const std::vector<double>& weights, bool with_curvature) const {
  const Eigen::VectorXf w = Eigen::VectorXd::Map(weights.data(), signals_).cast<float>();
  Slopes total{0, Eigen::VectorXd::Zero(signals_), Eigen::MatrixXd::Zero(signals_, signals_)};
  Eigen::VectorXf odds;
  Eigen::VectorXf mean;
  Eigen::MatrixXf spread;
  Eigen::MatrixXf covariance(signals_, signals_);
  for (const std::vector<float>& list : lists) {
    const Options options(list.data(), signals_, std::ssize(list) / signals_);
    odds.noalias() = options.transpose() * w;
    const float top = odds.maxCoeff();
    odds = (odds.array() - top).exp();
    total.loss += top + std::log(odds.sum());
    odds /= odds.sum();
    mean.noalias() = options * odds;
    total.gradient += mean.cast<double>();
    if (!with_curvature) continue;
    spread = (options.colwise() - mean) * odds.cwiseSqrt().asDiagonal();
    covariance.setZero().selfadjointView<Eigen::Lower>().rankUpdate(spread);
    total.curvature += covariance.cast<double>();
  }
  return total;
}

Choices::Slopes Choices::slopes_at(const std::vector<double>& weights, bool with_curvature) const {
  constexpr size_t kParts = 32;
  std::vector<Slopes> parts(kParts);
  const StopScope unbroken([] { return false; });  // fit() polls between its steps
  share_out(kParts, threads_, [&](int /*thread*/, size_t part) {
    const size_t first = lists_.size() * part / kParts;
    const size_t count = lists_.size() * (part + 1) / kParts - first;
    parts[part] = slopes_of(std::span(lists_).subspan(first, count), weights, with_curvature);
  });
  Slopes& total = parts.front();
  for (const Slopes& part : std::span(parts).subspan(1)) {
    total.loss += part.loss;
    total.gradient += part.gradient;
    total.curvature += part.curvature;
  }
  return total;
}

// Newton's method. The objective is convex, so halving a step that overshoots is enough.
std::vector<float> Choices::fit(const std::vector<float>& start, double caution,
                                const std::function<void()>& between_steps) const {
  constexpr int kMostSteps = 20;
  constexpr int kMostHalvings = 20;
  constexpr double kNegligibleLoss = 0.01;
  if (lists_.empty()) return start;

  std::vector<double> values(signals_);
  auto weights = Eigen::VectorXd::Map(values.data(), signals_);
  const Eigen::VectorXd variances = slopes_at(values, true).curvature.diagonal() / size();
  const Eigen::VectorXd pull = (caution * variances).cwiseMax(1e-3);
  const Eigen::VectorXd origin = Eigen::VectorXf::Map(start.data(), signals_).cast<double>();
  const auto penalised = [&](bool with_curvature) {
    Slopes slopes = slopes_at(values, with_curvature);
    slopes.loss += pull.dot((weights - origin).cwiseAbs2()) / 2;
    slopes.gradient += pull.cwiseProduct(weights - origin);
    slopes.curvature.diagonal() += pull;
    return slopes;
  };

  weights = origin;
  for (int steps = 0; steps < kMostSteps; ++steps) {
    between_steps();
    const Slopes here = penalised(true);
    Eigen::VectorXd step = -here.curvature.ldlt().solve(here.gradient);
    const double promised = -step.dot(here.gradient) / 2;
    weights += step;
    if (promised < kNegligibleLoss) break;
    for (int halvings = 0; halvings < kMostHalvings && penalised(false).loss > here.loss;
         ++halvings) {
      step /= 2;
      weights -= step;
    }
  }
  return {values.begin(), values.end()};
}

}  // namespace hyperclr
