#include "tests/serve/client.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

namespace hyperclr::serve_tests {

std::string post(const std::string& path, const std::string& body, const std::string& headers) {
  return "POST " + path + " HTTP/1.1\r\n" + headers +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

std::string get(const std::string& path, const std::string& headers) {
  return "GET " + path + " HTTP/1.1\r\n" + headers + "\r\n";
}

Client::Client(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 30};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    close(socket_);
    throw std::runtime_error("cannot connect");
  }
}

Client::~Client() { close(socket_); }

void Client::send(std::string_view bytes) const {
  ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

Reply Client::receive() {
  constexpr std::string_view kLength = "Content-Length: ";
  while (input_.find("\r\n\r\n") == std::string::npos) {
    if (!read_more()) return {};
  }
  const std::string header = input_.substr(0, input_.find("\r\n\r\n") + 4);
  const size_t field = header.find(kLength);
  const size_t length =
      field == std::string::npos ? 0 : std::stoul(header.substr(field + kLength.size()));
  while (input_.size() < header.size() + length && read_more()) {
  }
  Reply reply{std::stoi(header.substr(header.find(' '))), header,
              input_.substr(header.size(), length)};
  input_.erase(0, header.size() + length);
  return reply;
}

bool Client::read_more() {
  std::array<char, 4096> bytes{};
  // With a timeout set, the end of any program that the test runs can interrupt this.
  const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_, bytes.data(), bytes.size(), 0));
  if (count < 0 && errno == EAGAIN)
    throw std::runtime_error("the server neither answers nor closes");
  if (count > 0) input_.append(bytes.data(), count);
  return count > 0;
}

}  // namespace hyperclr::serve_tests
