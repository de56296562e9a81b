// Input past a limit of docs/limits.md is refused in little time and memory. Logs have their own
// tests, and the server's deadlines and connections are in http_test.cpp.
#include <fmt/core.h>

#include "apps/http/http.h"
#include "apps/http/requests.h"
#include "tests/serve/server_fixture.h"
#include "tests/support/capped.h"

namespace hyperclr::serve_tests {
namespace {

std::string joined(size_t count, fmt::format_string<size_t&> each) {
  std::string text;
  for (size_t n = 1; n <= count; ++n) text.append(fmt::format(each, n)).append(",");
  text.pop_back();
  return text;
}

class Capped : public Server {
 protected:
  void SetUp() override {
    Server::SetUp();
    if (!kCanCapMemory) GTEST_SKIP() << "a sanitizer needs more address space than the cap";
    train_letters("--out run --no-refit");
  }

  void expect_refusal(const std::string& program, const std::string& arguments, const char* cause) {
    const int status =
        run_in_folder("prlimit", capped(HYPERCLR_PROGRAMS "/hyperclr_" + program) + arguments);
    EXPECT_THAT(status, testing::AnyOf(1, 2)) << arguments;
    EXPECT_THAT(err, HasSubstr(cause));
  }
};

TEST_F(Capped, FilesAndOptions) {
  write(std::string(1'000'000, '['), "deep");
  write('{' + joined(80'000, R"("{}":0)") + '}', "wide");
  const std::string job = "log --format lines --threads 1 --out new ";
  expect_refusal("train", job + "--config /dev/zero", "over 1048576 bytes");
  expect_refusal("train", job + "--config deep", "over 16 levels");
  expect_refusal("train", job + "--config wide", "limit of 10000 keys");
  expect_refusal("train", job + "--set max_len=1025", "1 to 1024");
  expect_refusal("train", job + "--items /dev/zero", "zero byte");
  expect_refusal("study", job + "--sweep patience=" + joined(101, "{}"), "100");
  expect_refusal("study", job + "--ablate --seeds 1001", "1000");
  expect_refusal("eval", "run --k 10001", "10000");
  expect_refusal("recommend", "run --all --exclude /dev/zero", "zero byte");
  expect_refusal("serve", "run --port 0 --token-file /dev/zero", "over 4096 bytes");
  EXPECT_FALSE(exists(folder / "new"));
}

TEST_F(Capped, RunsConfig) {
  for (const std::string& text :
       {std::string(10'000'000, '['), '{' + joined(1'000'000, R"("{}":0)") + '}'}) {
    write(text, "run/config.json");
    expect_refusal("recommend", "run --all", "config.json: it is missing or damaged");
  }
  std::filesystem::resize_file(folder / "run/config.json", size_t{1} << 36);
  expect_refusal("recommend", "run --all", "over 16777216 bytes");
}

TEST_F(Capped, Requests) {
  start("run", "prlimit " + capped(HYPERCLR_PROGRAMS "/hyperclr_serve"));
  const auto history = [](size_t items) { return R"({"history":[)" + joined(items, "{}") + "]}"; };
  const std::string head = "POST /recommend HTTP/1.1\r\n";
  expect_error(head + "Content-Length: 99999999999\r\n\r\n", 413, "over 1048576 bytes");
  expect_error(head + "Transfer-Encoding: chunked\r\n\r\nfffffffff\r\n", 413, "over 1048576 bytes");
  expect_error(head + "X: " + std::string(HttpLimits{}.header_bytes, 'x'), 431, "over 16384 bytes");
  expect_error(post("/recommend", std::string(500'000, '[') + std::string(500'000, ']')), 400,
               "nested over 8");
  expect_error(post("/recommend", history(kMaxHistory + 1)), 400, "at most 10000");
  expect_error(post("/recommend", R"({"k":1001})"), 400, "1 to 1000");
  EXPECT_EQ(posted(history(kMaxHistory))["unknown_items"].size(), kMaxHistory);
}

}  // namespace
}  // namespace hyperclr::serve_tests
