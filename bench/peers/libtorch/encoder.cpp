#include "bench/peers/libtorch/encoder.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <cmath>

#include "bench/peers/libtorch/backward.h"

namespace peer {
namespace {

constexpr int64_t kTimeBuckets = 36;
constexpr double kBiasGain = 5;

Arrays with_long_indices(Arrays arrays) {
  for (auto& [name, array] : arrays) {
    if (!array.is_floating_point() && name != "bias_codes") array = array.to(at::kLong);
  }
  return arrays;
}

// For each head, the bias of each code, and then the mask's.
Tensor bias_table(const Tensor& biases) {
  const Tensors parts = (kBiasGain * biases).tensor_split(at::IntArrayRef(kTimeBuckets), 1);
  return at::constant_pad_nd((parts[0].unsqueeze(2) + parts[1].unsqueeze(1)).flatten(1), {0, 1},
                             -INFINITY);
}

}  // namespace

Batch::Batch(const Setup& setup, const std::string& file)
    : arrays(with_long_indices(setup.read(file))),
      pairs(arrays.extract("pair_later").mapped(), arrays.extract("pair_earlier").mapped(),
            arrays["items"].size(0), arrays["items"].size(0), setup.form),
      mean_weights((arrays["positions"] + 1).reciprocal().index_select(0, pairs.rows())) {}

std::vector<Batch> read_batches(const Setup& setup, const std::string& stem) {
  std::vector<Batch> batches;
  const auto next = [&] { return stem + std::to_string(batches.size()); };
  while (std::filesystem::exists(setup.folder / next())) batches.emplace_back(setup, next());
  return batches;
}

// Weight normalisation is this very formula, fused both ways.
Tensor normalize(const Tensor& x, double length) {
  return at::_weight_norm(x.contiguous(), at::full({x.size(0), 1}, length, x.options()), 0);
}

Encoder::Encoder(const Setup& setup, const Arrays& weights, Mode mode)
    : setup_(setup),
      weights_(weights),
      mode_(mode),
      type_(mode == Mode::training ? setup.product_type : at::kFloat) {}

// The bias's gradient is a product too, since a sum over rows is slow in bf16.
Tensor Encoder::linear(const Tensor& x, const std::string& name) const {
  const Tensor& bias = weights_.at(name + ".bias");
  const Tensor& weight = weights_.at(name + ".weight");
  const Tensor input = x.detach().to(type_);
  const Tensor matrix = weight.detach().to(type_);
  const Tensor y = at::addmm(bias.detach().to(type_), input, matrix);
  return with_backward(y, {x, weight, bias}, [input, matrix](const Tensor& dy) {
    return Tensors{dy.mm(matrix.t()), input.t().mm(dy),
                   at::ones({1, dy.size(0)}, dy.options()).mm(dy)};
  });
}

// oneDNN fuses the two, but has no gradient for that.
Tensor Encoder::linear_gelu(const Tensor& x, const std::string& name) const {
  if (mode_ == Mode::training || !x.is_cpu()) return at::gelu(linear(x, name), "tanh");
  static const c10::OperatorHandle fused =
      c10::Dispatcher::singleton().findSchemaOrThrow("mkldnn::_linear_pointwise", "");
  std::vector<c10::IValue> stack{
      x,      weights_.at(name + ".weight").t(),      weights_.at(name + ".bias").view(-1),
      "gelu", c10::List<std::optional<at::Scalar>>(), "tanh"};
  fused.callBoxed(stack);
  return stack[0].toTensor();
}

Tensor Encoder::norm(const Tensor& x, const std::string& name) const {
  return at::layer_norm(x, x.size(1), weights_.at(name + ".gain").view(-1),
                        weights_.at(name + ".bias").view(-1), 1e-8);
}

// A CPU's bernoulli_ is ten times slower than cutting random words into four draws each.
Tensor Encoder::dropout(const Tensor& x, const std::string& setting) const {
  const double share = setup_.number(setting);
  if (mode_ == Mode::ranking || share == 0) return x;
  if (setup_.form == Form::gpu) return at::dropout(x, share, true);
  const Tensor draws = at::empty({x.numel() / 4 + 1}, x.options().dtype(at::kLong))
                           .random_(INT64_MIN, std::optional<int64_t>())
                           .view(at::kShort)
                           .slice(0, 0, x.numel());
  return x * draws.to(x.scalar_type()).ge_(65536 * (share - 0.5)).mul_(1 / (1 - share)).view_as(x);
}

Tensor Encoder::gate(const Batch& batch, const Tensor& items, const Tensor& waits,
                     const Tensor& views) const {
  const Tensor narrow_timed = linear(at::cat({items, waits}, 1), "gate.time").tanh_();
  const Tensor timed = narrow_timed.to(at::kFloat);  // which the sparse products need
  const Tensor session = linear(batch.pairs.times(batch.mean_weights, timed), "gate.session");
  const Tensor events = narrow_timed.mm(narrow("gate.event.weight"));
  const Tensor alpha = batch.pairs.additive_scores(session.to(at::kFloat), events.to(at::kFloat),
                                                   weights_.at("gate.readout"));
  // Each event's part in the gate is one number, so those are what is summed.
  const Tensor by_user = batch.pairs.times(alpha, timed.mm(weights_.at("gate.user").t()));
  const Tensor each_view = views.view({items.size(0), 2, -1});
  const Tensor by_view = (each_view * narrow("gate.view")).sum(2, /*keepdim=*/true);
  return (each_view * (by_view + by_user.unsqueeze(1)).sigmoid_().to(type_)).view_as(views);
}

// The fused kernel for a CPU has neither dropout nor a gradient for the bias, so it only ranks.
Tensor Encoder::attention(const Batch& batch, const Tensor& qkv, const Tensor& biases) const {
  const Tensor& slots = batch["token_of_slot"];
  const int64_t lines = slots.size(0);
  const int64_t width = slots.size(1);
  const int64_t heads = biases.size(0);
  const Tensors part = qkv.index_select(0, slots.view(-1))
                           .view({lines, width, 3, heads, -1})
                           .permute({2, 0, 3, 1, 4})
                           .unbind();
  Tensors head_biases = bias_table(biases).unbind();
  for (Tensor& bias : head_biases) {
    bias = bias.index_select(0, batch["bias_codes"]).view({lines, width, width});
  }
  const Tensor bias = at::stack(head_biases, 1).to(type_);

  Tensor y;
  if (setup_.form == Form::gpu || mode_ == Mode::ranking) {
    const double share = mode_ == Mode::training ? setup_.number("attention_dropout") : 0;
    y = at::scaled_dot_product_attention(part[0], part[1], part[2], bias, share);
  } else {
    const Tensor scores =
        at::baddbmm(bias.flatten(0, 1), part[0].flatten(0, 1), part[1].flatten(0, 1).mT(), 1,
                    1 / std::sqrt(part[0].size(3)));
    y = dropout(scores.softmax(2), "attention_dropout").bmm(part[2].flatten(0, 1)).view_as(part[2]);
  }
  return y.transpose(1, 2).reshape({lines * width, -1}).index_select(0, batch["slot_of_token"]);
}

Tensor Encoder::operator()(const Batch& batch, const Tensor& items, const Tensor& views) const {
  const Tensor waits = weights_.at("waits").index_select(0, batch["waits"]);
  const Tensor tokens =
      items + waits + weights_.at("positions").index_select(0, batch["positions"]);
  const Tensor fused =
      at::addmm(tokens.to(type_), gate(batch, items, waits, views), narrow("fusion.weight"));
  Tensor h = dropout(norm(fused, "input_norm"), "dropout");
  const int64_t layers = setup_.integer("layers");
  for (int64_t layer = 0; layer < layers; ++layer) {
    const std::string block = "block" + std::to_string(layer);
    Tensor heads =
        attention(batch, linear(h, block + ".qkv"), weights_.at(block + ".attention_biases"));
    if (mode_ == Mode::ranking && layer == layers - 1) {
      h = h.index_select(0, batch["last_tokens"]);
      heads = heads.index_select(0, batch["last_tokens"]);
    }
    h = norm(h + dropout(linear(heads, block + ".merge"), "dropout"), block + ".attention_norm");
    const Tensor hidden = linear_gelu(h, block + ".widen");
    h = norm(h + dropout(linear(hidden, block + ".narrow"), "dropout"),
             block + ".feed_forward_norm");
  }
  return normalize(h.to(at::kFloat), setup_.number("loss.scale"));
}

}  // namespace peer
