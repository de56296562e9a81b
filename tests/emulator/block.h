// Runs one block's threads as fibers that take turns at barriers and shuffles.
#pragma once

#include <cstdint>
#include <functional>
#include <source_location>
#include <span>
#include <string>

namespace hyperclr::emulator {

constexpr int kWarpSize = 32;
constexpr int kMaxBlockThreads = 1024;

// Runs `body` once per thread of blockDim. Returns whether any thread called __syncthreads or
// __syncwarp, which a block that shares memory must.
bool run_block(const std::function<void()>& body);

// Reorders at random, from the seed in HYPERCLR_EMULATOR_SEED.
void scramble(std::span<int> order);

// " by thread (x, y, z) of block (x, y, z)" inside a kernel, and empty outside.
std::string running_thread();

// Waits for every thread of the block that has not exited.
void meet_block(std::source_location site);

enum class WarpOp { sync, shuffle, shuffle_xor, instruction };

// Waits for every lane in `mask`, and returns the value of the lane that `selector` picks.
uint32_t meet_lanes(WarpOp op, unsigned mask, uint32_t value, int selector, int width);

using WarpOperands = std::span<void* const, kWarpSize>;
using WarpInstruction = void (*)(WarpOperands);

// Waits for the whole warp, and runs `instruction` once, on the operands of all its lanes.
void meet_warp(WarpInstruction instruction, void* operands);

}  // namespace hyperclr::emulator
