#pragma once

namespace hyperclr {

// `automatic` takes a GPU if one works.
enum class DeviceKind { automatic, cpu, cuda };

struct Hardware {
  static constexpr int kMostThreads = 1024;

  DeviceKind device = DeviceKind::automatic;
  int threads = 0;  // of the CPU; 0 is all permitted cores
};

}  // namespace hyperclr
