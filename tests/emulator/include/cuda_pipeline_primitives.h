// Stand-in for CUDA's wrappers of cp.async.
#pragma once

#include <cstddef>

void __pipeline_memcpy_async(void* to_shared, const void* from_global, size_t size_and_alignment);
void __pipeline_commit();
void __pipeline_wait_prior(size_t groups_left);
