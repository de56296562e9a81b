// Writes small logs into a folder of the test's own, and reads them back.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "model/data/read/read.h"
#include "model/data/read/write.h"
#include "tests/support/folder_fixture.h"

namespace hyperclr {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// "user item item|user item|", which is easier to compare by eye than tabs and line ends.
inline std::string sequences(const Log& log) {
  std::ostringstream out;
  write_sequences(log, out);
  std::string text = out.str();
  std::ranges::replace(text, '\t', ' ');
  std::ranges::replace(text, '\n', '|');
  return text;
}

inline ReadOptions with_columns(std::string_view text) { return {.columns = parse_columns(text)}; }

class LogFixture : public FolderFixture {
 protected:
  Log read_files(const std::vector<std::filesystem::path>& files, const ReadOptions& options = {}) {
    notes.clear();
    return read_log(files, options, [&](std::string_view note) { notes.emplace_back(note); });
  }

  Log read(std::string_view text, const ReadOptions& options = {}) {
    return read_files({write(text)}, options);
  }

  std::string sequences_of(std::string_view text, const ReadOptions& options = {}) {
    return sequences(read(text, options));
  }

  std::string failure_of_files(const std::vector<std::filesystem::path>& files,
                               const ReadOptions& options = {}) {
    try {
      read_files(files, options);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "(no failure)";
  }

  std::string failure(std::string_view text, const ReadOptions& options = {}) {
    return failure_of_files({write(text)}, options);
  }

  std::vector<std::string> notes;  // of the last read
};

}  // namespace hyperclr
