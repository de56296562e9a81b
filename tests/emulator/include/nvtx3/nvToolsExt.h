// Stand-in for NVTX. A fault names the ranges that were open when its work was queued.
#pragma once

extern "C" {
int nvtxRangePushA(const char* name);
int nvtxRangePop();
}
