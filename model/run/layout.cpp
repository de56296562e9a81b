#include "model/run/layout.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <ostream>

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/text.h"

namespace hyperclr::layout {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

namespace {

class Digest : public std::streambuf {
 public:
  Digest() { XXH3_64bits_reset(&state_); }

  uint64_t value() const { return XXH3_64bits_digest(&state_); }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    XXH3_64bits_update(&state_, bytes, count);
    return count;
  }
  int_type overflow(int_type letter) override {
    const char byte = traits_type::to_char_type(letter);
    xsputn(&byte, 1);
    return letter;
  }

  XXH3_state_t state_{};
};

std::string as_text(uint64_t hash) { return fmt::format("{:016x}", hash); }

}  // namespace

void fail(const fs::path& path, std::string_view cause) {
  throw std::runtime_error(escaped(fmt::format("{}: {}", path.string(), cause)));
}

void Checksum::add(std::string_view piece) {
  hash_ = XXH3_64bits_withSeed(piece.data(), piece.size(), hash_);
}

std::string Checksum::text() const { return as_text(hash_); }

std::string checksum(std::string_view bytes) {
  return as_text(XXH3_64bits(bytes.data(), bytes.size()));
}

std::string checksum_of_output(const std::function<void(std::ostream&)>& write) {
  Digest digest;
  std::ostream out(&digest);
  write(out);
  return as_text(digest.value());
}

std::string checksum_of_file(const fs::path& path) {
  return checksum_of_output(
      [&](std::ostream& out) { read_blocks(path, [&](std::string_view block) { out << block; }); });
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string read_regular_file(const fs::path& path) {
  std::error_code unknown;  // read_file() then names the cause
  if (fs::is_other(path, unknown)) fail(path, "it is a pipe or a device; restore the file");
  return read_file(path);
}

Json read_config(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kConfig)) return {};
  const std::string text = read_file(folder / kConfig, size_t{1} << 24);
  try {
    Json config = parse_json(text);
    return config.contains("format") && config["format"] == kFormat ? config : Json{};
  } catch (const std::runtime_error&) {
    return {};
  }
}

std::string own_checksum(Json config) {
  config.erase("checksum");
  return checksum(json_text(config));
}

bool is_intact(const Json& config) {
  return config.contains("checksum") && config["checksum"] == own_checksum(config);
}

bool is_listed(const Json& config, const char* name, std::string_view sum) {
  return config.at("files").value(name, Json{}) == std::string(sum);
}

fs::path staged(const fs::path& file) { return file.string() + StagedFile::kSuffix; }

}  // namespace hyperclr::layout
