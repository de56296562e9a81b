#pragma once

#include <map>

#include "model/run/folder.h"
#include "tests/model/program_fixture.h"

namespace hyperclr::model_tests {

namespace fs = std::filesystem;

class RunFixture : public ProgramFixture {
 protected:
  // The bytes of each file, by its name.
  RunFiles files(const std::string& run = "run") const {
    RunFiles bytes;
    for (const fs::path& file : fs::directory_iterator(folder / run)) {
      bytes[file.filename()] = contents(file);
    }
    return bytes;
  }

  bool same_model(const std::string& run, const std::string& other) const {
    const std::string bytes = contents(folder / run / "model.safetensors");
    return !bytes.empty() && bytes == contents(folder / other / "model.safetensors");
  }

  // `fault` is one of faulty_disk.cpp, such as "KILL_AT=3".
  int train_with_fault(const std::string& fault, const std::string& arguments) {
    return run_in_folder("env", fault +
                                    " LD_PRELOAD='" HYPERCLR_FAULTY_DISK "' '" HYPERCLR_PROGRAMS
                                    "/hyperclr_train' --device cpu --threads 1 " +
                                    arguments);
  }

  // Kills the trainer once it has read the log and has saved a checkpoint that says so.
  void train_until_killed(const std::string& arguments) {
    ASSERT_NE(train_with_fault("KILL_AT=7", arguments), 0);
    ASSERT_THAT(err, HasSubstr("Settings:"));
  }

  void copy_run(const fs::path& from, const std::string& to) const {
    fs::remove_all(folder / to);
    fs::copy(folder / from, folder / to);
  }
};

}  // namespace hyperclr::model_tests
