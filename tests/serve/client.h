// A bare HTTP client, which shares no code with the server and can send a request in pieces.
#pragma once

#include <cstdint>
#include <string>

namespace hyperclr::serve_tests {

struct Reply {
  int status = 0;  // 0 if the connection closed first
  std::string header;
  std::string body;
};

// Each of `headers` ends with CRLF.
std::string post(const std::string& path, const std::string& body, const std::string& headers = {});
std::string get(const std::string& path, const std::string& headers = {});

class Client {
 public:
  // To a port of 127.0.0.1.
  explicit Client(uint16_t port);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  void send(std::string_view bytes) const;
  // Throws if the server stays silent for long.
  Reply receive();
  Reply ask(std::string_view request) {
    send(request);
    return receive();
  }

 private:
  bool read_more();

  int socket_;
  std::string input_;
};

}  // namespace hyperclr::serve_tests
