// The server alone, with small limits and a handler that echoes.
#include "apps/http/http.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <list>
#include <optional>

#include "tests/serve/client.h"

namespace hyperclr::serve_tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Echo : HttpHandler {
  void admit(const HttpRequest& head) override {
    if (head.path == "/closed") throw HttpError(HttpStatus::forbidden, "closed");
  }
  HttpResponse answer(const HttpRequest& request) override {
    return {.body = std::string(request.path).append(" ").append(request.body)};
  }
  HttpResponse refuse(std::string_view, const HttpError& error) override {
    return {error.status, error.what()};
  }
  void connections_changed(size_t count) override { open = count; }

  std::atomic<size_t> open = 0;
};

class Http : public testing::Test {
 protected:
  uint16_t start(const HttpLimits& limits = {}) {
    return server.emplace("127.0.0.1", 0, 1, echo, limits).port();
  }

  Echo echo;
  std::optional<HttpServer> server;
};

TEST_F(Http, AnswersPipelinedAndChunkedRequestsInOrder) {
  Client client(start());
  client.send(post("/a?query", "one") + get("/b") +
              "POST /c HTTP/1.1\r\n"
              "Transfer-Encoding: chunked\r\n\r\n2\r\ntw\r\n1\r\no\r\n0\r\n\r\n");
  EXPECT_EQ(client.receive().body, "/a one");
  EXPECT_EQ(client.receive().body, "/b ");
  EXPECT_EQ(client.receive().body, "/c two");
}

TEST_F(Http, InvitesABodyThatWaits) {
  Client client(start());
  EXPECT_EQ(
      client.ask("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n").status,
      100);
  EXPECT_EQ(client.ask("hi").body, "/ hi");
}

TEST_F(Http, HeadGetsNoBodyAndOldClientsAreClosed) {
  const Reply reply = Client(start()).ask("HEAD /a HTTP/1.0\r\n\r\n");
  EXPECT_THAT(reply.header, HasSubstr("Content-Length: 3\r\n"));
  EXPECT_EQ(reply.body, "");
}

TEST_F(Http, RefusesWhatPassesALimitOrIsNotHttp) {
  const uint16_t port = start({.header_bytes = 200, .body_bytes = 100});
  const std::string full(100, 'x');
  const std::pair<std::string, int> requests[] = {
      {post("/", full), 200},
      {post("/", full + 'x'), 413},
      {post("/", std::string(1 << 20, 'x')), 413},
      {"POST / HTTP/1.1\r\nContent-Length: 999999999999\r\n\r\n", 413},
      {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n65\r\n" + full + "x\r\n", 413},
      {get("/", "Cookie: " + full + full + "\r\n"), 431},
      {"POST /closed HTTP/1.1\r\nContent-Length: 5\r\n\r\n", 403},
      {"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400},
      {"hello\r\n\r\n", 400}};
  for (const auto& [request, status] : requests) {
    EXPECT_EQ(Client(port).ask(request).status, status) << request.substr(0, 60);
  }
}

TEST_F(Http, ClosesIdleAndSlowConnections) {
  EXPECT_EQ(Client(start({.idle = 50ms})).receive().status, 0);
  const uint16_t port = start({.transfer = 50ms});
  EXPECT_EQ(Client(port).ask("GET / HT").status, 0);
  EXPECT_EQ(Client(port).ask("POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nab").status, 0);
}

TEST_F(Http, SlowClientsHoldUpNobodyUntilTheLimit) {
  const uint16_t port = start({.connections = 200});
  std::list<Client> slow;
  while (slow.size() < 199) slow.emplace_back(port).send(slow.size() % 2 == 0 ? "" : "GET / HT");
  Client last(port);
  EXPECT_EQ(last.ask(get("/")).status, 200);
  EXPECT_EQ(Client(port).ask(get("/")).status, 503);
  slow.clear();
  while (echo.open > 1) std::this_thread::yield();
  EXPECT_EQ(Client(port).ask(get("/")).status, 200);
}

TEST_F(Http, StopsOnlyAfterTheRequestsThatHaveBegun) {
  const uint16_t port = start();
  std::future<void> stopped;
  Client idle(port);
  Client busy(port);
  busy.send("POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nab");
  stopped = std::async(std::launch::async, [&] { server.reset(); });
  EXPECT_EQ(idle.receive().status, 0);
  EXPECT_THROW(Client{port}, std::runtime_error);
  const Reply reply = busy.ask("cd");
  EXPECT_EQ(reply.body, "/ abcd");
  EXPECT_THAT(reply.header, HasSubstr("Connection: close"));
}

TEST_F(Http, NamesAPortThatIsTaken) {
  const uint16_t port = start();
  EXPECT_THAT([&] { HttpServer("localhost", port, 1, echo); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("choose another --port")));
}

}  // namespace
}  // namespace hyperclr::serve_tests
