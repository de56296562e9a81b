// Ids and titles that look like formulas, markup or terminal escapes stay text in every output.
#include <fmt/core.h>

#include <functional>
#include <set>

#include "model/data/read/lists.h"
#include "model/data/read/read.h"
#include "tests/serve/server_fixture.h"

namespace hyperclr::serve_tests {
namespace {

using Texts = std::set<std::string>;
using testing::IsSupersetOf;
using testing::Not;

// Each is a user's id, an item's id and that item's title.
const Ids& tricks() {
  static const Ids all{"=1+1",
                       "'=1+1",
                       "+cmd|' /C calc'!A0",
                       "-2+3",
                       "@SUM(A1)",
                       "＝1+1",
                       "a;=1+1",
                       R"(=HYPERLINK("http://x","y"))",
                       "'onload='alert(1)",
                       "<script>alert(1)</script>",
                       "</style><img/src=x>",
                       "<!--&lt;]]>",
                       "{}{0}%s%n",
                       R"(\x1b[2J\u001b")",
                       R"(x"} 1)"};
  return all;
}

constexpr const char* kEscapes =
    "\x1b]0;owned\x07\xc2\x9b"
    "2J\x7f";

// Python's reader, which shares no code with ours. It fails on a cell that a spreadsheet would run.
constexpr const char* kReadCsv = R"(
import csv, sys
sys.stdout.reconfigure(encoding="utf-8")
for row in csv.reader(open(sys.argv[1], encoding="utf-8")):
    for cell in row:
        assert not cell.lstrip().startswith(tuple("=+-@＝")) or float(cell) <= 0, cell
        print(cell.removeprefix("'"))
)";

void add_strings(const Json& json, Texts& texts) {
  if (json.is_string()) texts.insert(json.get<std::string>());
  if (!json.is_structured()) return;
  for (const Json& part : json) add_strings(part, texts);
}

Texts set_of(const Ids& ids) { return {ids.begin(), ids.end()}; }

void expect_no_controls(const std::string& text) {
  EXPECT_EQ(text.find_first_of("\x1b\x07\x7f\r"), std::string::npos) << text;
  EXPECT_THAT(text, Not(HasSubstr("\xc2\x9b")));
}

class Tricks : public Server {
 protected:
  void SetUp() override {
    Server::SetUp();
    const Ids& ids = tricks();
    std::string log;
    std::string titles = "item\ttitle\n";
    for (size_t user = 0; user < ids.size(); ++user) {
      for (size_t event = 0; event < 8; ++event) {
        log += Json{{"user", ids[user]}, {"item", ids[(user + event) % ids.size()]}}.dump() + '\n';
      }
      titles += ids[user] + '\t' + ids[user] + '\n';
    }
    write(log);
    write(titles, "titles");
    write(kReadCsv, "read_csv.py");
    ASSERT_EQ(run("study",
                  "log --items titles --out study --sweep layers=1 --seeds 1 --epochs 1 "
                  "--set dim=16 --device cpu --threads 1"),
              0)
        << err;
    std::filesystem::create_directory_symlink("study/runs/layers=1/seed-1", folder / "run");
  }

  int run(const std::string& program, const std::string& arguments) {
    const int status = run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_" + program, arguments);
    expect_no_controls(out + err);
    return status;
  }

  Texts python(const std::string& script, const std::string& file) {
    EXPECT_EQ(run_in_folder("python3", script + ' ' + file), 0) << err;
    return set_of(split(out));
  }
};

TEST_F(Tricks, StayTextAndCanBeRecovered) {
  using Reader = std::function<Texts(const std::string& file)>;
  const Reader csv = [&](const auto& file) { return python("read_csv.py", file); };
  const Reader page = [&](const auto& file) { return python("'" HYPERCLR_PAGE_TEXT "'", file); };
  const Reader json = [&](const auto& file) {
    Texts texts;
    for (const auto& line : split(contents(folder / file))) add_strings(Json::parse(line), texts);
    return texts;
  };
  // Our own readers must find these ids, and no others.
  const auto exactly = [](const Ids& ids) {
    EXPECT_EQ(set_of(ids), set_of(tricks()));
    return set_of(ids);
  };
  const auto log_in = [&](Format format) {
    return [&, format](const std::string& file) {
      const Log log = read_log(std::vector{folder / file}, {.format = format}, {});
      exactly(log.user_ids);
      return exactly(log.item_ids);
    };
  };
  const Reader log = log_in(Format::automatic);
  const Reader list = [&](const auto& file) { return exactly(read_id_list(folder / file)); };
  const Reader titles = [&](const auto& file) {
    return exactly(read_titles(folder / file, tricks(), {}));
  };

  start();
  write(ask(post("/recommend", R"({"k": 99})")).body, "served");
  struct Output {
    const char* program;  // null if the file is there already
    const char* arguments;
    const char* file;
    std::vector<Reader> readers;
  };
  for (const auto& [program, arguments, file, readers] : std::vector<Output>{
           {"recommend", "run --all -k 99 >lists", "lists", {csv, log, list, titles}},
           {"recommend", "run --all --json >lists", "lists", {json}},
           {"eval", "run --ranks ranks", "ranks", {csv, log, list}},
           {"data", "split log --out parts", "parts/train.csv", {csv, log}},
           {nullptr, "", "parts/test.csv", {csv, log}},
           {"data", "sequences log >lines", "lines", {log_in(Format::lines)}},
           {nullptr, "", "run/ids.json", {json}},
           {nullptr, "", "served", {json}},
           {nullptr, "", "run/report.html", {page}},
           {nullptr, "", "study/report.html", {page}},
       }) {
    SCOPED_TRACE(fmt::format("{} {}", arguments, file));
    ASSERT_EQ(program == nullptr ? 0 : run(program, arguments), 0) << err;
    for (const Reader& read : readers) EXPECT_THAT(read(file), IsSupersetOf(tricks()));
  }
  for (const char* file : {"study/summary.csv", "study/runs.csv"}) csv(file);
}

TEST_F(Tricks, EscapesReachNoTerminal) {
  const std::string word = fmt::format("'{}'", kEscapes);
  write(fmt::format("user,item\nu,{}\n", kEscapes), "in_id");
  write(fmt::format("user,item,{0},event\nu,a,1,{0}\nu,b,1,view\n", kEscapes), "in_names");
  write(fmt::format("=1+1,{}\n", kEscapes), "in_title");
  write(Json{{kEscapes, 1}}.dump(), "in_setting");
  for (const auto& [program, arguments] : std::vector<std::pair<std::string, std::string>>{
           {"data", "stats in_id"},
           {"data", "stats in_names --columns item=absent"},
           {"data", "stats " + word},
           {"data", "synth --users 1 --items 1 --events 1 --out " + word},
           {"train", "log --out new --items in_title"},
           {"train", "log --out new --config in_setting"},
           {"recommend", "run --user " + word},
           {"recommend", "run --similar " + word},
           {"recommend", "run --all --exclude in_id"},
           {"recommend", "run --json --history " + word},
       }) {
    SCOPED_TRACE(testing::Message() << program << ' ' << arguments);
    run(program, arguments);
    EXPECT_THAT(err, HasSubstr(R"(\x1b]0;owned\x07\xc2\x9b2J\x7f)"));
  }
  EXPECT_THAT(Json::parse(out)["unknown_items"], ElementsAre(kEscapes));

  start();
  const Reply echo = ask(post("/recommend", Json{{"history", {kEscapes}}}.dump()));
  EXPECT_THAT(Json::parse(echo.body)["unknown_items"], ElementsAre(kEscapes));
  expect_no_controls(echo.body + ask(post("/similar", Json{{"item", kEscapes}}.dump())).body);
  EXPECT_EQ(ask(get(R"(/owned"}1)")).status, 404);
  EXPECT_THAT(ask(get("/metrics")).body, testing::AllOf(HasSubstr("404"), Not(HasSubstr("owned"))));
}

}  // namespace
}  // namespace hyperclr::serve_tests
