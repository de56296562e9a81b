#include "model/data/read/parquet/parquet_file.h"

#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/util/decimal.h>
#include <fmt/compile.h>
#include <parquet/column_scanner.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>

#include "model/data/read/dates.h"
#include "model/data/read/limits.h"

namespace hyperclr {
namespace {

constexpr int64_t kDay = 86'400 * kSecond;

// Spells one column's values as a CSV export would.
class Speller {
 public:
  explicit Speller(const parquet::ColumnDescriptor& column)
      : type_(*column.logical_type()), length_(column.type_length()), scale_(column.type_scale()) {
    using Unit = parquet::LogicalType::TimeUnit;
    const auto* stamp = dynamic_cast<const parquet::TimestampLogicalType*>(&type_);
    const auto* clock = dynamic_cast<const parquet::TimeLogicalType*>(&type_);
    const auto* whole = dynamic_cast<const parquet::IntLogicalType*>(&type_);
    const auto unit = stamp ? stamp->time_unit() : clock ? clock->time_unit() : Unit::UNKNOWN;
    per_second_ = unit == Unit::MILLIS ? 1000 : unit == Unit::MICROS ? kSecond : 1000 * kSecond;
    kind_ = stamp                          ? Kind::moment
            : clock                        ? Kind::clock
            : type_.is_date()              ? Kind::date
            : type_.is_decimal()           ? Kind::decimal
            : type_.is_UUID()              ? Kind::uuid
            : whole && !whole->is_signed() ? Kind::natural
                                           : Kind::plain;
  }

  std::string_view operator()(bool value) { return value ? "true" : "false"; }

  std::string_view operator()(int32_t value) {
    return (*this)(kind_ == Kind::natural ? int64_t{static_cast<uint32_t>(value)} : value);
  }

  std::string_view operator()(int64_t value) {
    constexpr size_t kDateBytes = sizeof "2024-03-12" - 1;
    switch (kind_) {
      case Kind::moment:
        return moment(value / per_second_, value % per_second_ * kSecond / per_second_);
      case Kind::clock:
        return moment(value / per_second_ % 86'400, value % per_second_ * kSecond / per_second_)
            .substr(kDateBytes + 1);
      case Kind::date:
        return moment(value * (kDay / kSecond), 0).substr(0, kDateBytes);
      case Kind::decimal:
        return text_ = arrow::Decimal128(value).ToString(scale_);
      case Kind::natural:
        return digits(static_cast<uint64_t>(value));
      default:
        return digits(value);
    }
  }

  std::string_view operator()(const parquet::Int96& value) {
    const int64_t time = parquet::Int96GetMicroSeconds(value);
    return moment(time / kSecond, time % kSecond);
  }

  std::string_view operator()(std::floating_point auto value) {
    return std::isnan(value) ? "" : digits(value, std::chars_format::fixed);
  }

  std::string_view operator()(const parquet::ByteArray& value) {
    return bytes(value.ptr, static_cast<int32_t>(value.len));
  }

  std::string_view operator()(const parquet::FixedLenByteArray& value) {
    return bytes(value.ptr, length_);
  }

 private:
  enum class Kind { plain, natural, decimal, moment, clock, date, uuid };

  std::string_view digits(auto... value) {
    return {buffer_.data(), std::to_chars(buffer_.begin(), buffer_.end(), value...).ptr};
  }

  std::string_view moment(int64_t seconds, int64_t microseconds) {
    constexpr int64_t kYear10000 = 253'402'300'800;
    if (seconds <= -kYear10000 || seconds >= kYear10000) return "beyond the calendar";
    return text_ = format_time(seconds * kSecond + microseconds);
  }

  std::string_view bytes(const uint8_t* data, int32_t size) {
    if (kind_ == Kind::decimal) {
      PARQUET_ASSIGN_OR_THROW(const auto number, arrow::Decimal256::FromBigEndian(data, size));
      return text_ = number.ToString(scale_);
    }
    if (kind_ != Kind::uuid)
      return {reinterpret_cast<const char*>(data), static_cast<size_t>(size)};
    text_.clear();
    for (int i = 0; i < size; ++i) {
      if (i == 4 || i == 6 || i == 8 || i == 10) text_ += '-';
      fmt::format_to(std::back_inserter(text_), FMT_COMPILE("{:02x}"), data[i]);
    }
    return text_;
  }

  const parquet::LogicalType& type_;
  int length_;
  int scale_;
  int64_t per_second_;
  Kind kind_;
  std::array<char, 400> buffer_{};  // the longest double, written out
  std::string text_;
};

class Cursor {
 public:
  virtual ~Cursor() = default;
  virtual std::string_view next() = 0;
};

template <class Type>
class TypedCursor : public Cursor {
 public:
  explicit TypedCursor(std::shared_ptr<parquet::ColumnReader> column)
      : spell_(*column->descr()), scanner_(std::move(column), 1024) {}

  std::string_view next() override {
    typename Type::c_type value{};
    bool is_null = false;
    if (!scanner_.NextValue(&value, &is_null)) throw parquet::ParquetException("a column is short");
    return is_null ? "" : spell_(value);
  }

 private:
  Speller spell_;
  parquet::TypedScanner<Type> scanner_;
};

template <class... Types>
std::unique_ptr<Cursor> cursor_among(const std::shared_ptr<parquet::ColumnReader>& column) {
  std::unique_ptr<Cursor> cursor;
  ((column->type() == Types::type_num && (cursor = std::make_unique<TypedCursor<Types>>(column))),
   ...);
  if (!cursor) throw parquet::ParquetException("a column has no type");
  return cursor;
}

// Arrow believes the size that a page claims, whatever the footer has promised.
class BoundedPool : public arrow::ProxyMemoryPool {
 public:
  explicit BoundedPool(const int64_t& file_bytes)
      : ProxyMemoryPool(arrow::default_memory_pool()), file_bytes_(file_bytes) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    ARROW_RETURN_NOT_OK(check(size));
    return ProxyMemoryPool::Allocate(size, alignment, out);
  }

  arrow::Status Reallocate(int64_t before, int64_t size, int64_t alignment,
                           uint8_t** out) override {
    ARROW_RETURN_NOT_OK(check(size - before));
    return ProxyMemoryPool::Reallocate(before, size, alignment, out);
  }

 private:
  arrow::Status check(int64_t more) const {
    if (!is_bomb(file_bytes_, bytes_allocated() + more)) return arrow::Status::OK();
    return arrow::Status::Invalid("its pages claim over ", kMaxExpansion, " times its size");
  }

  const int64_t& file_bytes_;
};

class File : public ParquetFile {
 public:
  explicit File(int descriptor) {
    PARQUET_ASSIGN_OR_THROW(auto source, arrow::io::ReadableFile::Open(dup(descriptor)));
    PARQUET_ASSIGN_OR_THROW(size_, source->GetSize());
    parquet::ReaderProperties properties(&pool_);
    properties.enable_buffered_stream();  // or a whole column of a row group is held at once
    properties.set_page_checksum_verification(true);
    reader_ = parquet::ParquetFileReader::Open(source, properties);
    footer_ = reader_->metadata();
    for (int leaf = 0; leaf < footer_->num_columns(); ++leaf) {
      if (footer_->schema()->Column(leaf)->max_repetition_level() == 0) leaves_.push_back(leaf);
    }
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(leaves_.size());
    for (const int leaf : leaves_) {
      names.push_back(footer_->schema()->Column(leaf)->path()->ToDotString());
    }
    return names;
  }

  int64_t rows() const override { return sum(&parquet::RowGroupMetaData::num_rows); }
  int64_t unpacked_bytes() const override {
    return sum(&parquet::RowGroupMetaData::total_byte_size);
  }
  int64_t packed_bytes() const override { return size_; }

  void start(std::span<const size_t> columns) override {
    columns_.assign(columns.begin(), columns.end());
    next_group_ = 0;
    rows_left_ = 0;
  }

  bool next_row(std::span<std::string_view> cells) override {
    while (rows_left_ <= 0) {
      if (next_group_ == footer_->num_row_groups()) return false;
      open_group(next_group_++);
    }
    --rows_left_;
    for (size_t i = 0; i < columns_.size(); ++i) cells[columns_[i]] = cursors_[i]->next();
    return true;
  }

 private:
  int64_t sum(int64_t (parquet::RowGroupMetaData::*count)() const) const {
    constexpr int64_t kPlenty = int64_t{1} << 56;  // a damaged footer must not overflow the sum
    int64_t total = 0;
    for (int group = 0; group < footer_->num_row_groups(); ++group) {
      const int64_t part = (*footer_->RowGroup(group).*count)();
      total = std::min(total + std::clamp<int64_t>(part, 0, kPlenty), kPlenty);
    }
    return total;
  }

  void open_group(int number) {
    using namespace parquet;
    const auto group = reader_->RowGroup(number);
    rows_left_ = group->metadata()->num_rows();
    cursors_.clear();
    for (const size_t column : columns_) {
      cursors_.push_back(
          cursor_among<BooleanType, Int32Type, Int64Type, Int96Type, FloatType, DoubleType,
                       ByteArrayType, FLBAType>(group->Column(leaves_[column])));
    }
  }

  int64_t size_ = 0;
  BoundedPool pool_{size_};
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::vector<int> leaves_;  // Parquet's number for each of our columns
  std::vector<size_t> columns_;
  std::vector<std::unique_ptr<Cursor>> cursors_;
  int next_group_ = 0;
  int64_t rows_left_ = 0;
};

}  // namespace

ParquetFile* hyperclr_open_parquet(int descriptor) { return new File(descriptor); }

}  // namespace hyperclr
