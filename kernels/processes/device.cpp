// How a device whose memory is the host's exchanges rows.
#include "kernels/device.h"

#include "kernels/processes/processes.h"

namespace hyperclr {

Processes& Device::processes() const { return processes_ != nullptr ? *processes_ : alone(); }

void Device::join(Processes& processes) { processes_ = &processes; }

void Device::sum_over_processes(Rows rows, Out x) {
  processes().sum({x.data, static_cast<size_t>(rows.size()) * x.width});
}

void Device::gather_from_processes(Rows own, void* all, size_t row_bytes) {
  processes().gather_rows(all, row_bytes, own.size(), own.capacity);
}

}  // namespace hyperclr
