#include "bench/peers/libtorch/arrays.h"

#include <fstream>

namespace peer {

Arrays read_arrays(const std::filesystem::path& path, at::Device device) {
  const std::map<std::string, at::ScalarType> types{
      {"int32", at::kInt}, {"int64", at::kLong}, {"float32", at::kFloat}, {"float64", at::kDouble}};
  std::ifstream in(path, std::ios::binary);
  TORCH_CHECK(in, "cannot read ", path);
  Arrays arrays;
  std::string name;
  std::string type;
  for (int64_t count = 0, width = 0; in >> name >> type >> count >> width;) {
    const Tensor values = at::empty({count}, types.at(type));
    in.ignore().read(static_cast<char*>(values.data_ptr()), count * values.element_size());
    TORCH_CHECK(in, path, " is cut short");
    arrays[name] = (width == 0 ? values : values.view({-1, width})).to(device);
  }
  return arrays;
}

void write_arrays(const std::filesystem::path& path, const Arrays& arrays) {
  std::ofstream out(path, std::ios::binary);
  for (const auto& [name, tensor] : arrays) {
    const Tensor values = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
    out << name << " float32 " << values.numel() << " 0\n";
    out.write(static_cast<const char*>(values.data_ptr()), values.numel() * values.element_size());
  }
  TORCH_CHECK(out.flush(), "cannot write ", path);
}

Tensor uniform(const Arrays& fixed, const std::string& name, at::IntArrayRef shape,
               at::Device device) {
  return fixed.contains(name) ? fixed.at(name) : at::rand(shape, device);
}

}  // namespace peer
