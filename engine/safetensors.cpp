#include "engine/safetensors.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <ostream>
#include <stdexcept>

namespace hyperclr {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

namespace {

constexpr const char* kMetadata = "__metadata__";
constexpr uint64_t kLongestHeader = 100'000'000;  // as in the format's own reader

// The digits that end a type's name, such as F32, count its bits.
size_t bytes_each(const std::string& type) {
  return std::stoul(type.substr(type.find_last_not_of("0123456789") + 1)) / 8;
}

bool fills_its_shape(const Safetensors::Array& array) {
  size_t bytes = bytes_each(array.type);
  for (const size_t length : array.shape) {
    if (__builtin_mul_overflow(bytes, length, &bytes)) return false;
  }
  return bytes == array.bytes.size();
}

size_t as_size(const nlohmann::json& number) {
  if (!number.is_number_unsigned()) throw std::runtime_error("a size in it is not a whole number");
  return number;
}

}  // namespace

Safetensors::Safetensors(std::string_view file) {
  const auto part = [](std::string_view whole, uint64_t begin, uint64_t end) {
    if (begin > end || end > whole.size()) throw std::runtime_error("it is cut off");
    return whole.substr(begin, end - begin);
  };
  uint64_t length = 0;
  std::memcpy(&length, part(file, 0, sizeof(length)).data(), sizeof(length));
  file.remove_prefix(sizeof(length));
  const std::string_view text = part(file, 0, length);
  if (!text.starts_with('{'))
    throw std::runtime_error("it does not start with a safetensors header");
  if (length > kLongestHeader) throw std::runtime_error("its header is over the limit of 100 MB");
  const auto header = nlohmann::json::parse(text);
  file.remove_prefix(length);
  std::vector<std::pair<size_t, size_t>> ranges{{file.size(), file.size()}};
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata) {
      entry.get_to(metadata);
      continue;
    }
    const auto& offsets = entry.at("data_offsets");
    const auto [begin, end] = ranges.emplace_back(as_size(offsets.at(0)), as_size(offsets.at(1)));
    Array& array = arrays_[name];
    entry.at("dtype").get_to(array.type);
    for (const auto& side : entry.at("shape")) array.shape.push_back(as_size(side));
    array.bytes = part(file, begin, end);
  }
  std::ranges::sort(ranges);
  size_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != covered) throw std::runtime_error("its arrays overlap or leave a gap");
    covered = end;
  }
}

std::string_view Safetensors::find(const std::string& name, const std::string& type) const {
  const auto array = arrays_.find(name);
  if (array == arrays_.end() || array->second.type != type) {
    throw std::runtime_error("it has no " + type + " array named " + name);
  }
  if (!fills_its_shape(array->second)) {
    throw std::runtime_error("the size of " + name + " does not fit its shape");
  }
  return array->second.bytes;
}

// The widest numbers come first, so each array is aligned for readers that map the file.
std::vector<const Safetensors::Entry*> Safetensors::in_file_order() const {
  std::vector<const Entry*> entries;
  entries.reserve(arrays_.size());
  for (const Entry& entry : arrays_) entries.push_back(&entry);
  std::ranges::sort(entries, {}, [](const Entry* entry) {
    return std::pair(-static_cast<int>(bytes_each(entry->second.type)), entry->first);
  });
  return entries;
}

std::string Safetensors::header() const {
  auto header = nlohmann::json::object();
  if (!metadata.empty()) header[kMetadata] = metadata;
  size_t size = 0;
  for (const Entry* entry : in_file_order()) {
    const auto& [name, array] = *entry;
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
  for (const Entry* entry : in_file_order()) file += entry->second.bytes;
  return file;
}

void Safetensors::write(std::ostream& out) const {
  out << header();
  for (const Entry* entry : in_file_order()) out << entry->second.bytes;
}

}  // namespace hyperclr
