// Calls the programs as a user does.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/folder_fixture.h"

namespace hyperclr::model_tests {

using testing::AllOf;
using testing::HasSubstr;

inline std::vector<std::string> split(const std::string& text, char separator = '\n') {
  std::vector<std::string> parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

class ProgramFixture : public FolderFixture {
 protected:
  int train(const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_train", "--device cpu " + arguments);
  }
  int recommend(const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_recommend", arguments);
  }
  // Writes demo.csv.
  int synth(const std::string& sizes) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_data",
                         "synth --overwrite --out demo.csv " + sizes);
  }

  // Trains for a moment on the `lines` file "log", which is written first if there is none.
  int train_briefly(const std::string& arguments = "--out run") {
    if (!exists(folder / "log")) write("ann a b c d e\nbob b c d e f\ncat c d e f g\n");
    return train("log --format lines --epochs 2 --set dim=16 " + arguments);
  }

  // A failure prints no result, and ends its notes with one message.
  void expect_failure(int status, int expected_status, const std::string& cause) const {
    EXPECT_EQ(status, expected_status) << err;
    EXPECT_EQ(out, "");
    const std::vector<std::string> lines = split(err);
    const auto message =
        std::ranges::find_if(lines, [](const auto& line) { return line.starts_with("hyperclr_"); });
    ASSERT_EQ(lines.end() - message, 1) << err;
    EXPECT_THAT(*message, HasSubstr(cause));
  }
};

}  // namespace hyperclr::model_tests
