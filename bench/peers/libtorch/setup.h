#pragma once

#include "bench/peers/libtorch/arrays.h"

namespace peer {

// Several ops come in two forms: one that spares a CPU's memory, and one that spares a GPU's
// launches. Either runs on either device, so a CPU can test both.
enum class Form { cpu, gpu };

struct Setup {
  std::filesystem::path folder;
  at::Device device;
  Form form;
  at::ScalarType product_type;  // of the loss, and in training of the dense layers
  Arrays settings = read_arrays(folder / "settings", at::kCPU);

  double number(const std::string& name) const { return settings.at(name).item<double>(); }
  int64_t integer(const std::string& name) const { return settings.at(name).item<int64_t>(); }
  Arrays read(const std::string& file) const { return read_arrays(folder / file, device); }
};

}  // namespace peer
