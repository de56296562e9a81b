#include "tests/model/as_reference.h"

#include "model/networks/network.h"
#include "tests/reference/item_graphs.h"

namespace hyperclr::model_tests {

using reference::Dense;

reference::Weights named(const std::vector<float>& weights, const Settings& settings, int32_t items,
                         int32_t users) {
  reference::Weights matrices;
  const auto network = make_network(settings, {items, users});
  for (const Parameters::Entry& entry : network->parameters().entries()) {
    const Parameter place = entry.parameter;
    matrices[entry.name] = reference::tabulate(place.rows, place.width, [&](int r, int c) {
      return weights[place.offset + r * place.width + c];
    });
  }
  return matrices;
}

Dense dense(const Sparse& matrix, int width) {
  Dense full(matrix.rows(), width);
  for (int r = 0; r < full.rows; ++r) {
    for (int64_t entry = matrix.offsets[r]; entry < matrix.offsets[r + 1]; ++entry) {
      full[r][matrix.columns[entry]] += matrix.values.empty() ? 1 : matrix.values[entry];
    }
  }
  return full;
}

Prefixes every_prefix(const Histories& log, int32_t max_len) {
  Prefixes all;
  for (int32_t user = 0; user < log.users(); ++user) {
    const int64_t first = log.offsets[user];
    for (int64_t end = first + 1; end < log.offsets[user + 1]; ++end) {
      all.queries.push_back({user, end});
      all.windows.push_back({user, first, std::max(first, end - max_len), end});
      all.histories.emplace_back(&log.items[first], &log.items[end]);
    }
  }
  return all;
}

reference::Tokens tokens_of(const Histories& log, const std::vector<Window>& windows,
                            const Step& step, double hidden_share) {
  reference::Tokens tokens;
  for (const Window& window : windows) {
    const float draw = step.draws(Draw::hide_times).with(window.user).uniform(window.skipped());
    const bool timed = !log.times.empty() && draw >= hidden_share;
    tokens.users.push_back(static_cast<int32_t>(window.user));
    for (int64_t event = window.begin; event < window.end; ++event) {
      tokens.items.push_back(log.items[event]);
      tokens.positions.push_back(static_cast<int>(event - window.begin));
      tokens.times.push_back(timed ? log.times[event] : reference::Time{});
      tokens.futures.emplace_back(log.items.begin() + event + 1,
                                  log.items.begin() + log.offsets[window.user + 1]);
    }
  }
  return tokens;
}

reference::DrawnViews drawn_views(const Dense& item_graph, int fanout, const Step& step) {
  const reference::Lists neighbours = reference::neighbours(item_graph);
  reference::DrawnViews views;
  for (int view = 0; view < kViews; ++view) {
    for (int item = 0; item < item_graph.rows; ++item) {
      const Random draws = step.draws(Draw::neighbours).with(kViews * item + view);
      const reference::Integers& choices = neighbours[item];
      reference::Integers& drawn = views[view].emplace_back(fanout, item);
      for (int slot = 0; slot < fanout && !choices.empty(); ++slot) {
        drawn[slot] = choices[draws.below(choices.size(), slot)];
      }
    }
  }
  return views;
}

Dense mask_of(const std::vector<Window>& windows, const Step& step, int site, int width,
              double rate, int first_draw) {
  std::vector<Random> streams;
  for (const Window& window : windows) {
    for (int64_t event = window.begin; event < window.end; ++event) {
      streams.push_back(step.draws(Draw::dropout).with(window.user).with(event - window.first));
    }
  }
  return reference::tabulate(static_cast<int>(streams.size()), width, [&](int token, int c) {
    return streams[token].with(site).uniform(first_draw + c) < rate ? 0 : 1 / (1 - rate);
  });
}

reference::Masks masks_of(const std::vector<Window>& windows, const reference::Recipe& recipe,
                          int dim, const Step& step, int first_site) {
  int longest = 0;
  for (const Window& window : windows) longest = std::max(longest, window.length());

  reference::Masks masks{.input = mask_of(windows, step, first_site, dim, recipe.dropout)};
  for (int layer = 0; layer < recipe.layers; ++layer) {
    const int site = first_site + 1 + 3 * layer;
    reference::Masks::Block& block = masks.blocks.emplace_back();
    for (int head = 0; head < recipe.heads; ++head) {
      block.attention.push_back(
          mask_of(windows, step, site, longest, recipe.attention_dropout, head * kLongestWindow));
    }
    block.after_attention = mask_of(windows, step, site + 1, dim, recipe.dropout);
    block.after_feed_forward = mask_of(windows, step, site + 2, dim, recipe.dropout);
  }
  return masks;
}

}  // namespace hyperclr::model_tests
