#include "kernels/cuda/schedule.h"

#include <algorithm>
#include <map>
#include <set>

namespace hyperclr::cuda {
namespace {

// A node, named by its depth, which is the most nodes on a path that ends in it, and by its first
// launch. In this order, each comes after all that it waits for.
using Place = std::pair<int, size_t>;

struct Wait {
  size_t launch;
  bool within_rows;
};

std::vector<Wait> waits_of(std::span<const Launch> launches, size_t own) {
  std::vector<Wait> waits;
  for (size_t earlier = 0; earlier < own; ++earlier) {
    const Uses::Conflict conflict = launches[own].uses.conflict_with(launches[earlier].uses);
    if (conflict == Uses::Conflict::none) continue;
    const bool linkable = launches[own].link && launches[earlier].link;
    waits.push_back({earlier, linkable && conflict == Uses::Conflict::within_rows});
  }
  return waits;
}

// A launch joins the deepest nodes that it waits for, and so makes them one, if it needs only its
// own rows from them. No node gets deeper by that.
void place_next(std::span<const Wait> waits, std::vector<Place>& places) {
  int depth = 0;
  for (const Wait& wait : waits) depth = std::max(depth, places[wait.launch].first);
  std::set<Place> deepest;
  bool joins = depth > 0;
  for (const Wait& wait : waits) {
    if (places[wait.launch].first < depth) continue;
    deepest.insert(places[wait.launch]);
    joins = joins && wait.within_rows;
  }
  const auto is_joined = [&](Place place) { return deepest.contains(place); };
  if (joins && std::ranges::count_if(places, is_joined) < Chain::kMostLinks) {
    std::ranges::replace_if(places, is_joined, *deepest.begin());
    places.push_back(*deepest.begin());
  } else {
    places.emplace_back(depth + 1, places.size());
  }
}

}  // namespace

std::vector<Node> schedule(std::span<const Launch> launches) {
  std::vector<std::vector<Wait>> waits;
  std::vector<Place> places;
  for (size_t launch = 0; launch < launches.size(); ++launch) {
    place_next(waits.emplace_back(waits_of(launches, launch)), places);
  }
  std::map<Place, std::vector<size_t>> members;
  for (size_t launch = 0; launch < launches.size(); ++launch) {
    members[places[launch]].push_back(launch);
  }

  std::vector<Node> nodes;
  std::vector<size_t> node_of(launches.size());
  std::vector<std::set<size_t>> ancestors(members.size());
  for (const auto& [place, own] : members) {
    const size_t number = nodes.size();
    std::set<size_t, std::greater<>> needed;
    for (const size_t launch : own) {
      node_of[launch] = number;
      for (const Wait& wait : waits[launch]) needed.insert(node_of[wait.launch]);
    }
    needed.erase(number);
    nodes.push_back({.launches = own});
    for (const size_t earlier : needed) {
      if (!ancestors[number].insert(earlier).second) continue;
      ancestors[number].insert(ancestors[earlier].begin(), ancestors[earlier].end());
      nodes.back().after.push_back(earlier);
    }
  }
  return nodes;
}

}  // namespace hyperclr::cuda
