#include "bench/peers/libtorch/graphs.h"

#include <bit>

#include "bench/peers/libtorch/sparse.h"

namespace peer {
namespace {

// Two numbers in one key, so that one radix sort orders by both.
struct Keys {
  explicit Keys(int64_t low_bound)
      : bits(64 - std::countl_zero(static_cast<uint64_t>(low_bound))) {}

  Tensor join(const Tensor& high, const Tensor& low) const { return low.add(high, 1L << bits); }
  Tensor high(const Tensor& keys) const { return at::bitwise_right_shift(keys, bits); }
  Tensor low(const Tensor& keys) const { return keys & ((1L << bits) - 1); }

  int64_t bits;
};

std::tuple<Tensor, Tensor> sorted(const Tensor& keys) {
  return keys.sort(/*stable=*/true, 0, false);
}

Tensor places_of(const Tensor& mask) { return mask.nonzero().view(-1); }

// Where each run of equal keys starts.
Tensor run_starts(const Tensor& keys) {
  return places_of(at::constant_pad_nd(keys.slice(0, 1) != keys.slice(0, 0, -1), {1, 0}, true));
}

// Entries in order of row, and then of column.
struct Entries {
  Tensor rows;
  Tensor columns;

  Entries pick(const Tensor& places) const {
    return {rows.index_select(0, places), columns.index_select(0, places)};
  }
  void add_to(Arrays& graphs, const std::string& name, int64_t height) const {
    graphs[name + ".offsets"] = group_offsets(rows, height);
    graphs[name + ".columns"] = columns;
  }
};

// The places of each row's `most` largest values, which are positive. Only crowded rows are sorted.
Tensor strongest(const Tensor& rows, const Tensor& values, int64_t height, int64_t most) {
  const Tensor counts = group_offsets(rows, height).diff();
  const Tensor is_crowded = (counts > most).index_select(0, rows);
  const Tensor crowded = places_of(is_crowded);
  const Tensor crowded_rows = rows.index_select(0, crowded);
  const Tensor weakness = INT32_MAX - values.index_select(0, crowded).view(at::kInt);
  const Tensor order = std::get<1>(sorted(Keys(INT32_MAX).join(crowded_rows, weakness)));
  const Tensor starts =
      group_offsets(crowded_rows, height).index_select(0, places_of(counts > most));
  const Tensor best = (starts.unsqueeze(1) + at::arange(most, starts.options())).view(-1);
  return places_of(
      (~is_crowded).index_fill_(0, crowded.index_select(0, order.index_select(0, best)), true));
}

// Every two items that are ever near, with F_ij and F_ji.
std::tuple<Entries, Tensor, Tensor> closeness(const Tensor& events, const Tensor& user_of_event,
                                              int64_t items, int64_t window) {
  const Keys keys(items);
  Tensors pairs;
  Tensors shares;  // signed by direction
  for (int64_t distance = 1; distance <= window; ++distance) {
    const Tensor near =
        places_of(user_of_event.slice(0, distance) == user_of_event.slice(0, 0, -distance));
    const Tensor earlier = events.index_select(0, near);
    const Tensor later = events.slice(0, distance).index_select(0, near);
    const Tensor share = at::full(near.sizes(), 1. / static_cast<double>(distance),
                                  near.options().dtype(at::kFloat));
    pairs.insert(pairs.end(), {keys.join(earlier, later), keys.join(later, earlier)});
    shares.insert(shares.end(), {share, -share});
  }
  const bool fits_int = 2 * keys.bits < 32;
  const auto [all, order] = sorted(at::cat(pairs).to(fits_int ? at::kInt : at::kLong));
  const Tensor starts = run_starts(all);
  const Tensor distinct = all.index_select(0, starts).to(at::kLong);
  const Tensor pair_of_share =
      at::zeros_like(order).index_fill_(0, starts.slice(0, 1), 1).cumsum_(0);
  const Tensor signed_shares = at::cat(shares).index_select(0, order);
  const auto total = [&](const Tensor& x) {
    return at::zeros(distinct.sizes(), x.options()).index_add_(0, pair_of_share, x.relu());
  };
  return {{keys.high(distinct), keys.low(distinct)}, total(signed_shares), total(-signed_shares)};
}

}  // namespace

Arrays build_graphs(const Setup& setup, const Arrays& log) {
  const int64_t items = setup.integer("items");
  const int64_t users = log.at("offsets").size(0) - 1;
  const Tensor events = log.at("items").to(at::kLong);
  const Tensor user_of_event = at::repeat_interleave(log.at("offsets").diff());

  Arrays graphs;
  const Keys keys(items);
  const Tensor visits = std::get<0>(sorted(keys.join(user_of_event, events)));
  const Entries by_user = Entries{keys.high(visits), keys.low(visits)}.pick(run_starts(visits));
  by_user.add_to(graphs, "items_of_user", users);
  const auto [sorted_items, order] = sorted(by_user.columns);
  Entries{sorted_items, by_user.rows.index_select(0, order)}.add_to(graphs, "users_of_item", items);
  const Tensor degrees = graphs["users_of_item.offsets"].diff().to(at::kFloat);

  const auto add_strongest = [&](const std::string& name, const Entries& entries,
                                 const Tensor& values) {
    const Tensor kept =
        strongest(entries.rows, values, items, setup.integer("graph.max_neighbours"));
    entries.pick(kept).add_to(graphs, name, items);
    graphs[name + ".values"] = values.index_select(0, kept);
  };
  const auto [near, after, before] =
      closeness(events, user_of_event, items, setup.integer("graph.window"));

  const Tensor others = places_of(near.rows != near.columns);
  const Entries edges = near.pick(others);
  const Tensor sizes =
      degrees.index_select(0, edges.rows).add_(degrees.index_select(0, edges.columns));
  add_strongest("ifdg", edges, after.add_(before).index_select(0, others).mul_(2).div_(sizes));
  graphs["ifdg.values"].log_();
  return graphs;
}

}  // namespace peer
