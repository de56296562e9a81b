// One file out of a zip archive. libarchive brings libxml2 and ICU along, so it is loaded late.
#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <optional>
#include <vector>

#include "model/base/text.h"
#include "model/data/read/input.h"
#include "model/data/read/shared_library.h"

#define LIBARCHIVE(name) library_.function<decltype(name)>(#name)

namespace hyperclr {
namespace {

constexpr size_t kMaxListed = 8;

// What archivers add of their own.
bool is_litter(std::string_view name) {
  return name.ends_with('/') || name.starts_with("__MACOSX/") || name.ends_with(".DS_Store");
}

class Zip : public Unpacker {
 public:
  explicit Zip(RawFile& file)
      : file_(file),
        library_("libarchive.so.13", file.origin(), "install libarchive, or unzip the file"),
        archive_(nullptr, LIBARCHIVE(archive_read_free)) {
    const size_t chosen = choose(members());
    rewind();
    for (size_t member = 0; member <= chosen; ++member) next_member();
  }

  size_t read(std::span<char> buffer) override {
    const auto count = LIBARCHIVE(archive_read_data)(archive_.get(), buffer.data(), buffer.size());
    // A wrong checksum comes as a mere warning, which is negative too.
    if (count < 0) fail();
    return count;
  }

  size_t packed_bytes() const override {
    return LIBARCHIVE(archive_filter_bytes)(archive_.get(), -1) - start_;
  }

 private:
  // The seekable reader starts from the directory at the end, which a cut-off archive lacks.
  void rewind() {
    archive_.reset(LIBARCHIVE(archive_read_new)());
    if (!archive_) throw std::bad_alloc();
    LIBARCHIVE(archive_read_support_format_zip_seekable)(archive_.get());
    const int descriptor = file_.seekable("a zip archive");
    if (LIBARCHIVE(archive_read_open_fd)(archive_.get(), descriptor, 1 << 17) != ARCHIVE_OK) {
      file_.origin().fail("the zip archive is cut off or damaged; download or copy it again");
    }
  }

  std::optional<std::string> next_member() {
    archive_entry* entry = nullptr;
    const int status = LIBARCHIVE(archive_read_next_header)(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    // A name that the locale cannot spell draws a warning, and comes as null.
    const char* name = status < ARCHIVE_WARN ? nullptr : LIBARCHIVE(archive_entry_pathname)(entry);
    if (status != ARCHIVE_OK && (status != ARCHIVE_WARN || name != nullptr)) fail();
    start_ = LIBARCHIVE(archive_filter_bytes)(archive_.get(), -1);
    return name == nullptr ? "" : name;
  }

  std::vector<std::string> members() {
    rewind();
    std::vector<std::string> names;
    while (auto name = next_member()) names.push_back(std::move(*name));
    return names;
  }

  size_t choose(const std::vector<std::string>& names) const {
    const Origin& origin = file_.origin();
    if (std::ranges::count(names, "[Content_Types].xml") + std::ranges::count(names, "mimetype")) {
      origin.fail("it is a workbook or a document; save the sheet as CSV");
    }
    std::vector<size_t> fitting;
    std::vector<std::string> listed;
    for (size_t member = 0; member < names.size(); ++member) {
      if (is_litter(names[member])) continue;
      if (file_.member().empty() || file_.member() == names[member]) fitting.push_back(member);
      if (listed.size() < kMaxListed) listed.push_back(excerpt(names[member]));
    }
    if (listed.empty()) origin.fail("the zip archive holds no file; check the path");
    if (fitting.size() != 1) {
      origin.fail(fmt::format("the zip archive holds {}{}; name one, as in ARCHIVE.zip/FILE",
                              fmt::join(listed, ", "), names.size() > kMaxListed ? ", ..." : ""));
    }
    return fitting.front();
  }

  [[noreturn]] void fail() const {
    const char* cause = LIBARCHIVE(archive_error_string)(archive_.get());
    file_.origin().fail(fmt::format(
        "the zip archive is damaged or locked ({}); download or copy it again, or unzip it",
        excerpt(cause == nullptr ? "" : cause)));
  }

  RawFile& file_;
  SharedLibrary library_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  int64_t start_ = 0;  // of the member's packed bytes
};

}  // namespace

std::unique_ptr<Unpacker> open_zip(RawFile& file) { return std::make_unique<Zip>(file); }

}  // namespace hyperclr
