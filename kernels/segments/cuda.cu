// Grouping is CUB's stable radix sort, run at capacity, then a search for each key's start.
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

// Unused and negative entries get the key past the last, which sorts them to the end.
struct NumberEntries {
  Rows rows;
  Group op;
  int32_t* keys;
  int32_t* entries;

  __device__ void element(int32_t entry) const {
    const bool used = entry < op.rows.size() * op.keys.width && op.keys.data[entry] >= 0;
    keys[entry] = used ? op.keys.data[entry] : op.key_count;
    entries[entry] = entry;
  }
};

struct FindOffsets {
  Rows rows;
  const int32_t* sorted_keys;
  int32_t size;
  int32_t* offsets;

  __device__ void element(int32_t key) const {
    offsets[key] = first_at_least(sorted_keys, size, key);
  }
};

}  // namespace

void run_tiles(const Group& op, CudaDevice& device) {
  const int32_t size = op.rows.capacity * op.keys.width;
  auto scratch = device.scratch();
  auto* keys = scratch.take<int32_t>(size);
  auto* entries = scratch.take<int32_t>(size);
  auto* sorted_keys = scratch.take<int32_t>(size);
  size_t bytes = 0;
  const auto sort = [&](void* workspace) {  // a null workspace only asks for its size
    check(cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys, entries, op.order,
                                          size, 0, bit_length(op.key_count), device.stream()),
          "sort");
  };
  launch_rows(device, NumberEntries{{size}, op, keys, entries});
  sort(nullptr);
  sort(scratch.take<std::byte>(bytes));
  launch_rows(device, FindOffsets{{op.key_count + 1}, sorted_keys, size, op.offsets});
}

}  // namespace hyperclr::cuda
