#include "bench/peers/libtorch/optimizer.h"

#include <cmath>

namespace peer {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kEpsilon = 1e-8;

// index_copy_ goes element by element, so it is given the widest ones.
void put_rows(const Tensor& table, const Tensor& rows, const Tensor& values) {
  table.view(at::kComplexDouble).index_copy_(0, rows, values.view(at::kComplexDouble));
}

}  // namespace

AdamState::AdamState(const Tensors& start) {
  for (const Tensor& weight : start) {
    weights.push_back(weight.detach());
    means.push_back(at::zeros_like(weight));
    variances.push_back(at::zeros_like(weight));
    averages.push_back(weight.detach().clone());
  }
}

void AdamState::update(const Tensors& gradients, int64_t t, const Tensor& step, double lr,
                       double decay) const {
  at::_fused_adam_(weights, gradients, means, variances, {}, Tensors(weights.size(), step), lr,
                   kBeta1, kBeta2, /*weight_decay=*/0, kEpsilon, /*amsgrad=*/false,
                   /*maximize=*/false);
  at::_foreach_lerp_(averages, weights, (1 - decay) / (1 - std::pow(decay, t)));
}

AdamState AdamState::map(const std::function<Tensor(const Tensor&)>& part) const {
  AdamState result = *this;
  for (Tensors* list : {&result.weights, &result.means, &result.variances, &result.averages}) {
    std::ranges::transform(*list, list->begin(), part);
  }
  return result;
}

SleepingRows::SleepingRows(const Setup& setup, const Tensor& table)
    : form_(setup.form),
      lr_(setup.number("lr") * setup.number("items.pace")),
      decay_(setup.number("ema")),
      state_({table}),
      last_steps_(at::zeros({table.size(0)}, table.options().dtype(at::kLong))),
      places_(at::empty_like(last_steps_)) {
  const Tensor n = at::arange(setup.integer("period") + 1, table.options().dtype(at::kDouble));
  const double rho = kBeta1 / std::sqrt(kBeta2);
  by_idle_ = at::stack({at::pow(kBeta1, n), at::pow(kBeta2, n),
                        rho * (1 - at::pow(rho, n)) / (1 - rho), 1 - at::pow(decay_, n)})
                 .to(at::kFloat);
}

// The items, each with its whole gradient. One of an item's entries leads, and takes the others'.
// The GPU form keeps the repeats, which then all write the same, and so never waits for a count.
std::pair<Tensor, Tensor> SleepingRows::merge(const Tensor& items, const Tensor& gradients) const {
  const Tensor entries = at::arange(items.size(0), items.options());
  const Tensor leaders = places_.index_copy_(0, items, entries).index_select(0, items);
  if (form_ == Form::gpu) {
    return {items,
            at::zeros_like(gradients).index_add_(0, leaders, gradients).index_select(0, leaders)};
  }
  const Tensor leading = (leaders == entries).nonzero().view(-1);
  const Tensor others = (leaders != entries).nonzero().view(-1);
  gradients.index_add_(0, leaders.index_select(0, others), gradients.index_select(0, others));
  return {items.index_select(0, leading), gradients.index_select(0, leading)};
}

// Makes `moves` of Adam's moves, at the rates of step t.
void SleepingRows::move(const Tensor& weights, const Tensor& means, const Tensor& variances,
                        const Tensor& moves, int64_t t) const {
  const double root = std::sqrt(1 - std::pow(kBeta2, t));
  Tensor ratios = variances.sqrt().add_(kEpsilon * root);
  weights.addcmul_(at::div_out(ratios, means, ratios), moves,
                   -lr_ * root / (1 - std::pow(kBeta1, t)));
}

void SleepingRows::wake(const AdamState& rows, const Tensor& last_steps, int64_t until,
                        int64_t t) const {
  if (until == 0) return;
  const Tensors factors = by_idle_.index_select(1, until - last_steps).unsqueeze(2).unbind();
  move(rows.weights[0], rows.means[0], rows.variances[0], factors[2], t);
  rows.means[0].mul_(factors[0]);
  rows.variances[0].mul_(factors[1]);
  const Tensor shares = factors[3] / (1 - std::pow(decay_, until));
  rows.averages[0].mul_(1 - shares).addcmul_(rows.weights[0], shares);
}

void SleepingRows::update(const Tensor& items, const Tensor& gradients, int64_t t,
                          const Tensor& step) {
  const auto merged = merge(items, gradients);
  const Tensor& listed = merged.first;
  const AdamState rows = state_.map([&](const Tensor& x) { return x.index_select(0, listed); });
  wake(rows, last_steps_.index_select(0, listed), t - 1, t);
  rows.update({merged.second}, t, step, lr_, decay_);
  put_rows(state_.weights[0], listed, rows.weights[0]);
  put_rows(state_.means[0], listed, rows.means[0]);
  put_rows(state_.variances[0], listed, rows.variances[0]);
  put_rows(state_.averages[0], listed, rows.averages[0]);
  last_steps_.index_fill_(0, listed, t);
}

void SleepingRows::catch_up(const Tensor& late_gradients, int64_t t) {
  const int64_t count = last_steps_.size(0);
  const int64_t chunk = form_ == Form::gpu ? count : 2048;  // which stays in a CPU's cache
  const Tensor once = at::ones({1}, late_gradients.options());
  for (int64_t first = 0; first < count; first += chunk) {
    const auto part = [&](const Tensor& x) { return x.slice(0, first, first + chunk); };
    const AdamState rows = state_.map(part);
    wake(rows, part(last_steps_), t, t);
    const Tensor late = part(late_gradients);
    move(rows.weights[0], late, rows.variances[0].addcmul_(late, late, 1 - kBeta2), once, t);
  }
  last_steps_.fill_(t);
}

}  // namespace peer
