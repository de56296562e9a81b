// A Parquet file as rows of text. Arrow is large and slow to load, so this lives in a module of its
// own, which a program loads only when it meets such a file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

// Any call throws if the file is damaged.
class ParquetFile {
 public:
  virtual ~ParquetFile() = default;

  // The columns that hold one value a row. Nested names join with dots.
  virtual std::vector<std::string> names() const = 0;

  // What the footer promises.
  virtual int64_t rows() const = 0;
  virtual int64_t unpacked_bytes() const = 0;
  virtual int64_t packed_bytes() const = 0;

  // Goes to the first row. From now on only these columns are read.
  virtual void start(std::span<const size_t> columns) = 0;

  // Sets those columns' cells, which last until the next call. A null is empty. False at the end.
  virtual bool next_row(std::span<std::string_view> cells) = 0;
};

// The caller owns the result, and keeps the descriptor.
extern "C" ParquetFile* hyperclr_open_parquet(int descriptor);

}  // namespace hyperclr
