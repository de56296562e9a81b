// The best next items for users of a log.
#pragma once

#include <functional>

#include "kernels/device.h"
#include "model/model.h"
#include "model/top_k.h"

namespace hyperclr {

using TakeList = std::function<void(int32_t user, std::span<const Recommendation> list)>;

// Passes on each user's list, best first, from their whole history. Equal scores go by item number.
// A list is shorter than k if the seen filter leaves too few items.
void recommend(Device& device, const Model& model, const Histories& histories,
               std::span<const int32_t> users, int32_t k, const TakeList& take);

}  // namespace hyperclr
