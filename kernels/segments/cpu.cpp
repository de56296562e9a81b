#include "kernels/cpu/device.h"

namespace hyperclr::cpu::HYPERCLR_ISA {

// A counting sort. Filling each group from its end leaves the offsets at the groups' starts.
void run_tiles(const Group& op, CpuDevice& device) {
  const int32_t entries = op.rows.size() * op.keys.width;
  const int32_t* keys = op.keys.data;
  int32_t* offsets = op.offsets;
  device.zero(offsets, (op.key_count + 1) * sizeof(int32_t));
  for (int32_t entry = 0; entry < entries; ++entry) {
    if (keys[entry] >= 0) ++offsets[keys[entry]];
  }
  for (int32_t key = 0, count = op.key_count; key < count; ++key) offsets[key + 1] += offsets[key];
  for (int32_t entry = entries - 1; entry >= 0; --entry) {
    if (keys[entry] >= 0) op.order[--offsets[keys[entry]]] = entry;
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
