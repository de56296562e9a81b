// Requests, as the HTTP library hands them over. The first line holds the method, the path and the
// four headers that we read, parted by |. The rest is the body.
#include <simdjson.h>

#include "apps/http/service.h"
#include "tests/fuzz/sample_run.h"
#include "tests/fuzz/target.h"

namespace hyperclr::fuzz {
namespace {

Service& service() {
  static Service only = [] {
    forge(sample_run("hyperclr"), scratch());
    return Service(scratch(), {}, {}, check_message);
  }();
  return only;
}

HttpResponse respond(const HttpRequest& request) {
  try {
    if (request.authorization.empty()) {
      service().admit(request);
    } else {
      Access{.token = "secret"}.check(request);
      require(request.authorization.find("secret") != std::string_view::npos, "a token is needed");
    }
  } catch (const HttpError& error) {
    return service().refuse(request.path, error);
  }
  return service().answer(request);
}

}  // namespace

void try_input(std::string_view input) {
  std::string_view head = take_until(input, "\n");
  const auto next = [&] { return take_until(head, "|"); };
  const HttpResponse response = respond({next(), next(), next(), next(), next(), next(), input});

  require(response.status != HttpStatus::internal_error, "no request is our fault", response.body);
  for (std::string_view rest = response.body; !rest.empty();) {
    require(is_printable(take_until(rest, "\n")), "a body is safe for a terminal", response.body);
  }
  if (std::string_view(response.content_type) != "application/json") return;
  static simdjson::dom::parser parser;
  require(parser.parse(response.body).is_object(), "a body is a JSON object", response.body);
}

}  // namespace hyperclr::fuzz
