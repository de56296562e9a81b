// Who may ask. docs/serving.md gives the reasons.
#pragma once

#include <filesystem>

#include "apps/http/http.h"

namespace hyperclr {

struct Access {
  std::string token;     // empty for none
  bool loopback = true;  // whether the server listens on this machine alone

  // Throws an HttpError. With a token, a request must bear it. Without one, it must not come from
  // a web page, which could otherwise reach a private address through its visitor's browser.
  void check(const HttpRequest& request) const;
};

// The file's one word. Throws if it holds anything else, so that a bad file never means no token.
std::string read_token(const std::filesystem::path& path);

}  // namespace hyperclr
