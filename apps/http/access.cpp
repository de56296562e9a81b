#include "apps/http/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "model/base/files.h"
#include "model/base/text.h"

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
  const bool bearer =
      std::ranges::equal(authorization.substr(0, kScheme.size()), kScheme, {}, to_lower);
  return bearer ? trimmed(authorization.substr(kScheme.size())) : "";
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
  std::string text = read_file(path, kMostBytes);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::istringstream words(text);
  std::string token;
  std::string more;
  if (!(words >> token) || words >> more || !is_printable(token)) {
    throw std::runtime_error(fmt::format(
        "{}: a token file must hold one word of UTF-8; make one with: openssl rand -hex 32",
        escaped(path.string())));
  }
  return token;
}

}  // namespace hyperclr
