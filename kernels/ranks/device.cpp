// How a device whose memory is the host's exchanges rows.
#include "kernels/device.h"

#include "kernels/ranks/ranks.h"

namespace hyperclr {

Ranks& Device::ranks() const { return ranks_ != nullptr ? *ranks_ : alone(); }

void Device::join(Ranks& ranks) { ranks_ = &ranks; }

void Device::sum_over_ranks(Rows rows, Out x) {
  ranks().sum({x.data, static_cast<size_t>(rows.size()) * x.width});
}

void Device::gather_from_ranks(Rows own, void* all, size_t row_bytes) {
  ranks().gather_rows(all, row_bytes, own.size(), own.capacity);
}

}  // namespace hyperclr
