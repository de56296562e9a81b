// The files through which the contenders share their inputs. Each is a series of records: a line
// "NAME TYPE COUNT WIDTH" and then COUNT raw numbers. A WIDTH of 0 means a vector.
#pragma once

#include <filesystem>
#include <fstream>
#include <ranges>
#include <string_view>
#include <vector>

namespace hyperclr {

class ArrayFile {
 public:
  explicit ArrayFile(const std::filesystem::path& path) {
    out_.exceptions(std::ios::failbit | std::ios::badbit);
    out_.open(path, std::ios::binary);
  }

  template <std::ranges::contiguous_range Values>
  void add(std::string_view name, const Values& values, int32_t width = 0) {
    using T = std::ranges::range_value_t<Values>;
    out_ << name << (std::is_floating_point_v<T> ? " float" : " int") << 8 * sizeof(T) << ' '
         << values.size() << ' ' << width << '\n';
    out_.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * sizeof(T));
    out_.flush();
  }

  void add_number(std::string_view name, double value) { add(name, std::vector{value}); }

 private:
  std::ofstream out_;
};

}  // namespace hyperclr
