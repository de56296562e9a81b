#include "apps/http/access.h"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <sstream>

#include "apps/http/requests.h"
#include "include/hyperclr/messages.h"

namespace hyperclr {
namespace {

// Takes a time that depends on the length of the guess alone.
bool matches_in_constant_time(std::string_view guess, std::string_view secret) {
  volatile size_t difference = guess.size() ^ secret.size();
  for (size_t i = 0; i < guess.size(); ++i) {
    difference = difference | static_cast<uint8_t>(guess[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (!boost::istarts_with(authorization, kScheme)) return {};
  const size_t start = authorization.find_first_not_of(" \t", kScheme.size());
  return start == std::string_view::npos ? "" : authorization.substr(start);
}

// Of "name:port" or "[address]:port".
std::string host_name(std::string_view host) {
  return std::string(host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                           : host.substr(0, host.find(':')));
}

}  // namespace

void Access::check(const HttpRequest& request) const {
  if (!token.empty()) {
    if (matches_in_constant_time(bearer_token(request.authorization), token)) return;
    throw HttpError(HttpStatus::unauthorized,
                    "the token is missing or wrong; send the header Authorization: Bearer TOKEN");
  }
  // "none" is an address that the visitor typed.
  if (!request.origin.empty() || !(request.fetch_site.empty() || request.fetch_site == "none")) {
    throw HttpError(HttpStatus::forbidden,
                    "a web page may not call a server that has no token; use --token-file");
  }
  // A page whose name has been pointed at this machine counts as the same origin, but sends that
  // name.
  if (loopback && !request.host.empty() && !is_loopback(host_name(request.host))) {
    throw HttpError(HttpStatus::forbidden,
                    fmt::format("the host {} is not loopback; call localhost, or use --token-file",
                                excerpt(request.host)));
  }
}

std::string read_token(const std::filesystem::path& path) {
  constexpr size_t kMostBytes = 4096;
  const auto fault = [&](const std::string& cause) {
    return std::runtime_error(fmt::format("{}: {}", escaped(path.string()), cause));
  };
  std::string text(kMostBytes + 1, '\0');
  std::ifstream file(path);
  if (file.read(text.data(), std::ssize(text)))
    throw fault(fmt::format("it is over {} bytes long", kMostBytes));
  if (!file.eof()) throw fault("cannot read it: " + std::generic_category().message(errno));
  text.resize(file.gcount());
  std::istringstream words{std::string(without_byte_order_mark(text))};
  std::string token;
  std::string more;
  if (!(words >> token) || words >> more || !is_printable(token)) {
    throw fault("a token file must hold one word of UTF-8; make one with: openssl rand -hex 32");
  }
  return token;
}

}  // namespace hyperclr
