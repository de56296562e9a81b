#include "engine/safetensors.h"

#include <nlohmann/json.hpp>

#include <bit>
#include <ostream>
#include <stdexcept>

namespace hyperclr {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr const char* kMetadata = "__metadata__";

Safetensors::Safetensors(std::string_view file) {
  const auto part = [](std::string_view whole, uint64_t begin, uint64_t end) {
    if (begin > end || end > whole.size()) throw std::runtime_error("it is cut off");
    return whole.substr(begin, end - begin);
  };
  uint64_t length = 0;
  std::memcpy(&length, part(file, 0, sizeof(length)).data(), sizeof(length));
  file.remove_prefix(sizeof(length));
  const auto header = nlohmann::json::parse(part(file, 0, length));
  file.remove_prefix(length);
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata) {
      entry.get_to(metadata);
      continue;
    }
    const auto& offsets = entry.at("data_offsets");
    arrays_[name] = {entry.at("dtype"), entry.at("shape"),
                     part(file, offsets.at(0), offsets.at(1))};
  }
}

std::string_view Safetensors::find(const std::string& name, const std::string& type) const {
  const auto array = arrays_.find(name);
  if (array == arrays_.end() || array->second.type != type) {
    throw std::runtime_error("it has no " + type + " array named " + name);
  }
  return array->second.bytes;
}

std::string Safetensors::header() const {
  nlohmann::json header;
  if (!metadata.empty()) header[kMetadata] = metadata;
  size_t size = 0;
  for (const auto& [name, array] : arrays_) {
    header[name] = {{"dtype", array.type},
                    {"shape", array.shape},
                    {"data_offsets", {size, size + array.bytes.size()}}};
    size += array.bytes.size();
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');  // aligns the arrays
  const uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + text;
}

std::string Safetensors::file() const {
  std::string file = header();
  size_t size = file.size();
  for (const auto& [name, array] : arrays_) size += array.bytes.size();
  file.reserve(size);
  for (const auto& [name, array] : arrays_) file += array.bytes;
  return file;
}

void Safetensors::write(std::ostream& out) const {
  out << header();
  for (const auto& [name, array] : arrays_) out << array.bytes;
}

}  // namespace hyperclr
