#include <fmt/core.h>

#include <memory>
#include <new>
#include <utility>

#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/data/read/formats.h"
#include "model/data/read/limits.h"
#include "model/data/read/parquet/parquet_file.h"
#include "model/data/read/shared_library.h"
#include "model/data/read/table_reader.h"

namespace hyperclr {
namespace {

// Gives what Arrow throws the file's name and a remedy.
template <class Call>
auto guarded(const Origin& origin, Call call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    origin.fail(fmt::format("it is cut off, damaged or not Parquet ({}); export or copy it again",
                            excerpt(error.what())));
  }
}

LogTable find_table(ParquetFile& file) {
  LogTable table{.format = Format::parquet, .header = file.names()};
  file.start(table.all_columns());
  Cells cells(table.width());
  for (size_t bytes = 0;
       bytes < kOpeningBytes && table.sample.size() < kOpeningLines && file.next_row(cells);) {
    table.sample.emplace_back(cells.begin(), cells.end());
    for (const std::string_view cell : cells) bytes += cell.size();
  }
  return table;
}

}  // namespace

void read_parquet(RawFile& raw, Reading& reading) {
  const Origin origin{raw.origin().name, "row"};
  const SharedLibrary module(
      "libhyperclr_parquet.so", origin,
      "install the package hyperclr-parquet, or Apache Arrow and build again, or export the log as "
      "CSV");
  const auto open = module.function<decltype(hyperclr_open_parquet)>("hyperclr_open_parquet");
  const int descriptor = raw.seekable("Parquet");
  const std::unique_ptr<ParquetFile> file(guarded(origin, [&] { return open(descriptor); }));

  // A run of equal values packs to nothing before any codec, so rows count too.
  constexpr int64_t kEventBytes = 16;
  const int64_t unpacked =
      guarded(origin, [&] { return std::max(file->unpacked_bytes(), kEventBytes * file->rows()); });
  check_expansion(origin, file->packed_bytes(), unpacked);

  check_width(origin, guarded(origin, [&] { return file->names().size(); }));
  const LogTable table = guarded(origin, [&] { return find_table(*file); });
  TableReader reader(origin, table, reading);
  const std::vector<size_t> used = reader.used_columns();
  file->start(used);
  Cells cells(table.width());
  size_t spelled = 0;  // a dictionary holds a long value once, however many rows have it
  for (int64_t row = 1; guarded(origin, [&] { return file->next_row(cells); }); ++row) {
    for (const size_t column : used) spelled += cells[column].size();
    check_expansion(origin, file->packed_bytes(), spelled);
    if (row % 4096 == 0) stop_if_asked();
    reader.add(cells, row);
  }
  std::move(reader).finish();
}

}  // namespace hyperclr
