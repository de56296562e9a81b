// Named tensors, in the files that bench/compare/array_file.h describes.
#pragma once

#include <ATen/ATen.h>

#include <filesystem>
#include <map>
#include <string>

namespace peer {

using at::Tensor;
using Tensors = std::vector<Tensor>;
using Arrays = std::map<std::string, Tensor>;

Arrays read_arrays(const std::filesystem::path& path, at::Device device);
// Writes every tensor as a vector of float32.
void write_arrays(const std::filesystem::path& path, const Arrays& arrays);

// Random numbers in [0, 1), unless `fixed` has some of that name.
Tensor uniform(const Arrays& fixed, const std::string& name, at::IntArrayRef shape,
               at::Device device);

}  // namespace peer
