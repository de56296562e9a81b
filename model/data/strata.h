// Where sampled negatives come from.
#pragma once

#include "engine/buffer.h"
#include "model/data/log.h"

namespace hyperclr {

// The host's form of Strata.
struct ItemStrata {
  std::vector<int32_t> starts{0};
  std::vector<int32_t> items;
};

// Ranks the items by their events, and cuts that order into `count` runs of about equal
// Σ √(1 + events). So a popular item is drawn more often, up to every time. With as many strata as
// items or more, each item is one.
ItemStrata stratify(const Histories& training, int32_t items, int32_t count);

class DeviceStrata {
 public:
  DeviceStrata(Device& device, const ItemStrata& strata)
      : starts_(device, strata.starts), items_(device, strata.items) {}

  Strata strata() const {
    return {static_cast<int32_t>(starts_.size() - 1), starts_.data(), items_.data()};
  }

 private:
  Buffer<int32_t> starts_;
  Buffer<int32_t> items_;
};

}  // namespace hyperclr
