// Which device trains, and the proof that it computes what the CPU does.
#pragma once

#include "include/hyperclr/hardware.h"
#include "kernels/device.h"
#include "kernels/processes/processes.h"
#include "model/data/read/read.h"
#include "model/networks/network.h"

namespace hyperclr {

// `automatic` takes a GPU if one works. The note says which device it took, and why.
// Several processes call this at once. They get devices that round alike and have joined each
// other.
std::unique_ptr<Device> open_device(DeviceKind kind, int threads, const Note& note,
                                    Processes& processes = alone());

// The device's description, with the number of processes if there are several.
std::string hardware_of(const Device& device);

// Some weights start at zero, which would leave the ops behind them without a gradient to check.
std::vector<float> noisy_weights(const Settings& settings, NetworkSize size);

// Runs a training step, the item tables and a ranking of a small generated log on both devices,
// with the network that `settings` describe. Throws, naming the op, if they differ.
void compare_devices(Device& trusted, Device& tested, const Settings& settings);

// The CPU, on an instruction set that keeps the layers in fp32 at any precision, as a GPU does.
std::unique_ptr<Device> open_trusted_cpu(int threads);

// Compares a GPU with the CPU. Does nothing for a CPU.
void check_against_cpu(Device& device, const Settings& settings);

}  // namespace hyperclr
