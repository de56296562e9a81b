// An HTTP/1.1 server with deadlines and limits. It knows nothing of what it serves.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hyperclr {

struct HttpLimits {
  uint32_t header_bytes = 16 << 10;
  size_t body_bytes = 1 << 20;
  size_t connections = 4096;                   // fewer if the process may not open that many files
  std::chrono::milliseconds idle{75'000};      // until a request's first byte
  std::chrono::milliseconds transfer{10'000};  // for the rest of it, and again for the response
};

// A header that was not sent is empty.
struct HttpRequest {
  std::string_view method;
  std::string_view path;  // without its query
  std::string_view host;
  std::string_view authorization;
  std::string_view origin;
  std::string_view fetch_site;  // Sec-Fetch-Site
  std::string_view body;
};

enum class HttpStatus {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  body_too_large = 413,
  header_too_large = 431,
  internal_error = 500,
  unavailable = 503,
};

struct HttpResponse {
  HttpStatus status = HttpStatus::ok;
  std::string body;
  const char* content_type = "application/json";
  const char* allow = nullptr;  // the methods that a 405 names
};

struct HttpError : std::runtime_error {
  HttpError(HttpStatus code, const std::string& message) : runtime_error(message), status(code) {}

  HttpStatus status;
};

// Is called from all the server's threads at once.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // Throws an HttpError to turn a request away before its body is read.
  virtual void admit(const HttpRequest& head) = 0;
  virtual HttpResponse answer(const HttpRequest& request) = 0;
  // The response to a request that never reached answer().
  virtual HttpResponse refuse(std::string_view path, const HttpError& error) = 0;
  virtual void connections_changed(size_t open) = 0;
};

// Whether this is "localhost" or a loopback address.
bool is_loopback(const std::string& host);

class HttpServer {
 public:
  // Serves from now on. `host` is an address or "localhost", and port 0 takes a free one.
  HttpServer(const std::string& host, uint16_t port, int threads, HttpHandler& handler,
             const HttpLimits& limits = {});
  // Stops listening, finishes the requests that have begun, and closes every connection.
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  uint16_t port() const;
  std::string url() const;
  size_t most_connections() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace hyperclr
