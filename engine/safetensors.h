// The safetensors format: an 8-byte length, a JSON header of that length, then the arrays.
#pragma once

#include <cstdint>
#include <cstring>
#include <iosfwd>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/huge_pages.h"

namespace hyperclr {

// Named arrays, as views of memory that the caller keeps.
class Safetensors {
 public:
  struct Array {
    std::string type;
    std::vector<size_t> shape;
    std::string_view bytes;
  };

  Safetensors() = default;
  // Throws a std::exception if `file` is not in the format.
  explicit Safetensors(std::string_view file);

  const std::map<std::string, Array>& arrays() const { return arrays_; }

  // A vector, or a matrix of rows `width` long.
  template <class T>
  void add(const std::string& name, std::span<const T> values, size_t width = 0) {
    arrays_[name] = {
        type_name<T>(),
        width == 0 ? std::vector{values.size()} : std::vector{values.size() / width, width},
        {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
  }

  template <class T>
  bool holds(const std::string& name) const {
    return arrays_.contains(name) && arrays_.at(name).type == type_name<T>();
  }

  template <class T>
  std::vector<T> get(const std::string& name) const {
    const std::string_view bytes = find(name, type_name<T>());
    std::vector<T> values;
    reserve_in_huge_pages(values, bytes.size() / sizeof(T));
    values.resize(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
  }

  std::string file() const;
  // The same bytes, without a copy of the arrays.
  void write(std::ostream& out) const;

  std::map<std::string, std::string> metadata;

 private:
  using Entry = std::pair<const std::string, Array>;

  template <class T>
  static std::string type_name() {
    return std::string(std::is_floating_point_v<T> ? "F" : "I")
        .append(std::to_string(8 * sizeof(T)));
  }
  std::vector<const Entry*> in_file_order() const;
  std::string header() const;
  std::string_view find(const std::string& name, const std::string& type) const;

  std::map<std::string, Array> arrays_;
};

}  // namespace hyperclr
