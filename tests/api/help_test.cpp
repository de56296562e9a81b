// What every program says of itself.
#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "tests/support/folder_fixture.h"

namespace hyperclr {
namespace {

using testing::HasSubstr;

class Help : public FolderFixture {
 protected:
  int run(const std::string& program, const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_" + program, arguments);
  }
};

TEST_F(Help, EveryProgramHasAVersion) {
  for (const char* program : {"data", "eval", "recommend", "serve", "study", "train"}) {
    EXPECT_EQ(run(program, "--version"), 0) << program;
    EXPECT_EQ(out, "HyperCLR " HYPERCLR_VERSION "\n") << program;
  }
}

TEST_F(Help, EveryCommandHasExamplesWhoseOptionsExist) {
  const std::multimap<std::string, std::string> commands{
      {"data", ""}, {"data", "stats"}, {"data", "sequences"}, {"data", "split"}, {"data", "synth"},
      {"eval", ""}, {"recommend", ""}, {"serve", ""},         {"study", ""},     {"train", ""}};
  for (const auto& [program, command] : commands) {
    SCOPED_TRACE(testing::Message() << program << ' ' << command);
    ASSERT_EQ(run(program, command + " --help"), 0);
    const size_t start = out.find("\nExample");
    ASSERT_NE(start, std::string::npos);
    const std::string manual = out.substr(0, start);
    const std::string examples = out.substr(start);
    EXPECT_THAT(examples, HasSubstr("\n  hyperclr_" + program + ' '));
    if (program == "data" && command.empty()) continue;  // its options are its commands'

    const std::regex option("--[a-z-]+");
    for (std::sregex_iterator it(examples.begin(), examples.end(), option), end; it != end; ++it) {
      EXPECT_THAT(manual, HasSubstr(it->str()));
    }
  }
}

}  // namespace
}  // namespace hyperclr
