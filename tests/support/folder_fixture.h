// Gives a test a folder of its own, in which to write files and run programs.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace hyperclr {

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

// A file in the folder that HYPERCLR_DATA names, or an empty path if there is no such file.
inline std::filesystem::path real_log(const char* name) {
  const char* data = std::getenv("HYPERCLR_DATA");
  if (data == nullptr || *data == '\0') return {};
  const auto path = std::filesystem::absolute(data) / name;
  return std::filesystem::exists(path) ? path : std::filesystem::path{};
}

class FolderFixture : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "hyperclr-test-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }

  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path write(std::string_view text, std::string_view name = "log") const {
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }

  // Returns the exit status. A redirection among the arguments takes precedence.
  int run_in_folder(const std::string& program, std::string_view arguments) {
    std::string command = "cd '" + folder.string() + "' && '" + program + "' >out 2>err ";
    command += arguments;
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    out = contents(folder / "out");
    err = contents(folder / "err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::filesystem::path folder;
  // What the last program printed.
  std::string out;
  std::string err;
};

}  // namespace hyperclr
