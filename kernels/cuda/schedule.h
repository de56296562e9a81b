// Turns launches, in the order of a program, into the nodes of a graph. A node waits only for those
// whose memory it shares, and ops that pass each row straight on become one node, a chain.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "kernels/cuda/chain.h"
#include "kernels/cuda/uses.h"

namespace hyperclr::cuda {

struct Launch {
  Uses uses;
  std::function<void()> enqueue;  // holds its arguments by value
  std::optional<Link> link = {};  // the same work, as a part of a chain
};

struct Node {
  std::vector<size_t> launches;  // in order; several are a chain
  std::vector<size_t> after;     // earlier nodes, none of which waits for another
};

std::vector<Node> schedule(std::span<const Launch> launches);

}  // namespace hyperclr::cuda
