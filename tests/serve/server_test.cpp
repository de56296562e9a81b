// hyperclr_serve as a process.
#include <atomic>
#include <csignal>
#include <thread>

#include "apps/http/requests.h"
#include "tests/serve/server_fixture.h"

namespace hyperclr::serve_tests {
namespace {

namespace fs = std::filesystem;

TEST_F(Server, AnswersAsTheCommandDoes) {
  train_letters();
  write("h\n", "gone");
  write("a\nb\nc\nf\nh\n", "in");
  write("h\nb\n", "both");
  start("run --exclude gone");
  EXPECT_EQ(posted(R"({"history": ["a", "z", "b"], "k": 3, "user": null})"),
            answer("--history a z b -k 3 --exclude gone"));
  EXPECT_EQ(posted(R"({"user": "dan", "history": ["d"], "seen": "keep", "exclude": ["b"],
                       "candidates": ["a", "b", "c", "f", "h"]})")["items"],
            answer("--user dan --history d --seen keep --candidates in --exclude both")["items"]);
  EXPECT_EQ(posted(R"({"item": "a"})", "/similar"), answer("--similar a --exclude gone"));
  EXPECT_EQ(posted("\xEF\xBB\xBF{}")["source"], "popular");
}

TEST_F(Server, TakesIdsAndTimesInTheirUsualSpellings) {
  train_demo();
  start();
  const Json timed = posted(R"({"history": ["7", "9"], "times": [1700000000, 1700000060]})");
  EXPECT_EQ(timed["unknown_items"], Json::array());
  EXPECT_NE(posted(R"({"history": ["7", "9"]})"), timed);
  for (const std::string times :
       {"1700000000000, 1700000060000", "1700000000.0, 1.70000006e9", "1.7e18, 1.70000006e18",
        R"("2023-11-14T22:13:20Z", "2023-11-14T23:14:20+01:00")"}) {
    EXPECT_EQ(posted(R"({"history": [7, 9], "times": [)" + times + "]}"), timed) << times;
  }
}

TEST_F(Server, AnUnknownUserGetsTheListOfTheirHistory) {
  train_letters();
  start();
  const Json guest = posted(R"({"user": "zoe", "history": ["a", "b"]})");
  EXPECT_EQ(guest["items"], posted(R"({"history": ["a", "b"]})")["items"]);
  EXPECT_EQ(guest["unknown_user"], true);
  EXPECT_EQ(answer("--user zoe --history a b")["items"], guest["items"]);
  EXPECT_THAT(err, HasSubstr("no user 'zoe'"));
  EXPECT_FALSE(posted(R"({"user": "ann", "history": ["a"]})").contains("unknown_user"));
}

TEST_F(Server, NamesUnknownCandidates) {
  train_letters();
  start();
  const Json unknown = Ids{"z", "7"};
  EXPECT_EQ(posted(R"({"candidates": ["z", "a", 7, "z"]})")["unknown_candidates"], unknown);
  EXPECT_EQ(posted(R"({"item": "b", "candidates": ["z", 7]})", "/similar")["unknown_candidates"],
            unknown);
  EXPECT_EQ(posted("{}")["unknown_candidates"], Json::array());
  write("z\na\n7\n", "in");
  EXPECT_EQ(answer("--user dan --candidates in")["unknown_candidates"], unknown);
}

TEST_F(Server, KeepsAListWhoseFileHasBecomeBlank) {
  train_letters();
  write("a\nb\nc\n", "in");
  write("b\n", "gone");
  start("run --candidates in --exclude gone");
  const auto rewrite = [&](const char* file, const char* text, const std::string& note) {
    write(text, file);
    kill(process, SIGHUP);
    await_note(note);
    return items_of(posted("{}"));
  };
  for (const char* blank : {"", "\n", " \r\n", "\xEF\xBB\xBF"}) {
    EXPECT_THAT(rewrite("gone", blank, "gone: it has become blank"), ElementsAre("c", "a"));
  }
  EXPECT_THAT(rewrite("gone", "item_id\n", "Loaded"), ElementsAre("c", "b", "a"));
  EXPECT_THAT(rewrite("in", "", "in: it has become blank"), ElementsAre("c", "b", "a"));
  EXPECT_THAT(rewrite("in", "item_id\n", "Loaded"), ElementsAre());
}

TEST_F(Server, ReloadsBesideAListThatWasAlwaysEmpty) {
  train_letters();
  write("", "gone");
  start("run --exclude gone");
  kill(process, SIGHUP);
  EXPECT_THAT(await_note("Loaded"), HasSubstr("8 items"));
}

TEST_F(Server, NamesWhatIsWrongWithARequest) {
  train_letters();
  start();
  const auto history = [](size_t length) { return Json{{"history", Ids(length, "a")}}.dump(); };
  const auto nested = [](size_t arrays) {
    return R"({"history":)" + std::string(arrays, '[') + "1" + std::string(arrays, ']') + "}";
  };
  posted(history(kMaxHistory));
  posted(R"({"k": 1000})");
  const std::pair<std::string, const char*> bodies[] = {
      {"", "JSON object"},
      {"[]", "JSON object"},
      {R"({"history": ["a")", "JSON object"},
      {"{\"user\": \"\xff\"}", "UTF-8"},
      {nested(kMaxNesting - 1), "a string or a whole number"},
      {nested(kMaxNesting), "nested"},
      {nested(100'000), "nested"},
      {history(kMaxHistory + 1), "at most 10000"},
      {R"({"history": "a"})", "an array"},
      {R"({"history": [1.5]})", "a string or a whole number"},
      {R"({"exlude": []})", "no field 'exlude'"},
      {R"({"exclude": ["a"], "exclude": []})", "given once"},
      {R"({"k": 0})", "from 1 to 1000"},
      {R"({"k": 1001})", "from 1 to 1000"},
      {R"({"k": 2.5})", "from 1 to 1000"},
      {R"({"seen": true})", "keep"},
      {R"({"history": ["a"], "times": [1700000000, 1700000001]})", "one time for each"},
      {R"({"history": ["a", "b"], "times": [1700000001, 1700000000]})", "oldest first"},
      {R"({"history": ["a"], "times": ["soon"]})", "soon"}};
  for (const auto& [body, cause] : bodies) expect_error(post("/recommend", body), 400, cause);
  expect_error(post("/similar", "{}"), 400, "item");
  expect_error(post("/similar", R"({"item": "z"})"), 404, "no item 'z'");
  expect_error(post("/recommend", R"({"user": "z"})"), 404, "no user 'z'");
  expect_error(get("/"), 404, "/recommend");
  expect_error(get("/recommend"), 405, "use POST");
  expect_error(post("/metrics", ""), 405, "use GET");
  expect_error(post("/recommend", std::string((1 << 20) + 1, ' ')), 413, "1048576");
}

TEST_F(Server, WithoutATokenItServesProgramsButNotWebPages) {
  train_letters();
  start();
  for (const std::string header :
       {"Host: localhost:80", "Host: 127.0.0.1", "Host: [::1]:80", "Sec-Fetch-Site: none",
        "Content-Type: application/x-www-form-urlencoded"}) {
    EXPECT_EQ(ask(post("/recommend", "{}", header + "\r\n")).status, 200) << header;
  }
  for (const std::string header : {"Origin: https://shop.example", "Origin: null",
                                   "Sec-Fetch-Site: cross-site", "Host: localhost.example:80"}) {
    expect_error(post("/recommend", "{}", header + "\r\n"), 403, "--token-file");
  }
}

TEST_F(Server, WithATokenOnlyHealthIsOpen) {
  train_letters();
  write("open-sesame\r\n", "token");
  start("run --token-file token");
  EXPECT_EQ(ask(get("/health")).status, 200);
  EXPECT_THAT(ask(get("/metrics")).header, HasSubstr("WWW-Authenticate: Bearer"));
  const auto bearing = [](const std::string& value) {
    return post("/recommend", "{}", "Host: shop.example\r\nAuthorization: " + value + "\r\n");
  };
  EXPECT_EQ(ask(bearing("Bearer open-sesame")).status, 200);
  EXPECT_EQ(ask(bearing("bearer  open-sesame")).status, 200);
  for (const char* wrong : {"", "Bearer", "Bearer open", "Bearer open-sesamE", "open-sesame",
                            "Bearer open-sesameopen-sesame"}) {
    expect_error(bearing(wrong), 401, "Authorization");
  }
}

TEST_F(Server, DoesNotStartWithABadTokenRunOrHost) {
  train_letters();
  const auto serve = [&](const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_serve", "--port 0 " + arguments);
  };
  write("\n", "token");
  expect_failure(serve("run --token-file token"), 1, "one word");
  expect_failure(serve("run --token-file ''"), 1, "cannot read");
  expect_failure(serve("run --exclude - <token"), 2, "plain file");
  expect_failure(serve("absent"), 1, "absent/config.json");
  expect_failure(serve("run --host 1.2.3"), 2, "not an IP address");
}

TEST_F(Server, DescribesItselfAndCountsItsWork) {
  train_letters();
  start();
  const Json api = Json::parse(ask(get("/openapi.json")).body);
  EXPECT_EQ(api["paths"].size(), 5);
  for (const auto& [path, methods] : api["paths"].items()) {
    const std::string body = path == "/similar" ? R"({"item": "a"})" : R"({"history": ["z"]})";
    EXPECT_EQ(ask(methods.contains("post") ? post(path, body) : get(path)).status, 200) << path;
  }
  EXPECT_EQ(api["components"]["schemas"]["K"]["maximum"], kMaxK);
  const Json fields = api["paths"]["/recommend"]["post"]["requestBody"]["content"]
                         ["application/json"]["schema"]["properties"];
  EXPECT_EQ(fields["history"]["maxItems"], kMaxHistory);

  ask(get("/elsewhere"));
  EXPECT_THAT(
      split(ask(get("/metrics")).body),
      testing::IsSupersetOf({R"(hyperclr_requests_total{path="/recommend",status="200"} 1)",
                             R"(hyperclr_requests_total{path="other",status="404"} 1)",
                             R"(hyperclr_request_seconds_bucket{path="/openapi.json",le="+Inf"} 2)",
                             R"(hyperclr_recommendations_total{source="popular"} 1)",
                             "hyperclr_unknown_items_total 1", "hyperclr_items 8"}));
}

TEST_F(Server, ReloadsThroughALinkWithNoFailedRequestAndKeepsAGoodRun) {
  train_letters("--out old");
  train_letters("--out new --seed 2");
  fs::copy(folder / "old", folder / "damaged");
  fs::resize_file(folder / "damaged/model.safetensors", 100);
  const auto link_to = [&](const char* run) {
    fs::create_directory_symlink(run, folder / "link");
    fs::rename(folder / "link", folder / "run");
  };
  link_to("old");
  write("", "gone");
  start("run --exclude gone");
  const std::string body = R"({"history": ["c"]})";
  const Json before = posted(body);

  std::atomic<int> answered = 0;
  const std::jthread traffic([&](const std::stop_token& stop) {
    for (Client client(port); !stop.stop_requested(); ++answered) {
      const Reply reply = client.ask(post("/recommend", body));
      EXPECT_EQ(reply.status, 200) << reply.body;
    }
  });
  const auto reload = [&](const std::string& note) {
    for (const int so_far = answered; answered == so_far;) std::this_thread::yield();
    kill(process, SIGHUP);
    return await_note(note);
  };
  link_to("new");
  write("d\n", "gone");
  reload("Loaded");
  const Json after = posted(body);
  EXPECT_NE(after, before);
  EXPECT_EQ(after, answer("--history c --exclude gone"));

  link_to("damaged");
  EXPECT_THAT(reload("Kept the old run"), HasSubstr("model.safetensors"));
  link_to("old");
  fs::remove(folder / "gone");
  EXPECT_THAT(reload("Kept the old run"), HasSubstr("gone"));
  EXPECT_EQ(posted(body), after);
  EXPECT_THAT(ask(get("/metrics")).body, HasSubstr(R"(reloads_total{result="failed"} 2)"));
}

TEST_F(Server, FinishesARequestInFlightOnSigterm) {
  train_letters();
  start();
  {
    Client idle(port);
    Client busy(port);
    const std::string request = post("/recommend", R"({"user": "ann"})");
    busy.send(request.substr(0, request.size() - 3));
    kill(process, SIGTERM);
    EXPECT_EQ(idle.receive().status, 0);
    EXPECT_EQ(busy.ask(request.substr(request.size() - 3)).status, 200);
  }
  EXPECT_EQ(exit_status(), 0);
}

}  // namespace
}  // namespace hyperclr::serve_tests
