#include "apps/http/service.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/http/openapi.h"
#include "apps/http/requests.h"
#include "include/hyperclr/errors.h"
#include "model/base/stopwatch.h"
#include "model/base/text.h"
#include "model/recommend/answer_text.h"

namespace hyperclr {
namespace {

constexpr std::string_view kRecommend = "/recommend";
constexpr std::string_view kSimilar = "/similar";
constexpr std::string_view kHealth = "/health";
constexpr std::string_view kMetrics = "/metrics";
constexpr std::array<std::string_view, 5> kPaths{kRecommend, kSimilar, kHealth, kMetrics,
                                                 "/openapi.json"};
constexpr std::string_view kOther = "other";

std::string_view endpoint_of(std::string_view path) {
  const auto* found = std::ranges::find(kPaths, path);
  return found == kPaths.end() ? kOther : *found;
}

HttpResponse failure(HttpStatus status, std::string_view message) {
  return {status, fmt::format("{{\"error\":{}}}\n", json_string(message))};
}

}  // namespace

Service::Service(std::filesystem::path folder, ReadStock read_stock, Access access, Note note)
    : folder_(std::move(folder)),
      read_stock_(std::move(read_stock)),
      access_(std::move(access)),
      note_(std::move(note)) {
  load();
}

void Service::reload() {
  try {
    load();
  } catch (...) {
    statistics_.count_failed_reload();
    throw;
  }
}

void Service::load() {
  // A link is followed once, so that one that moves meanwhile cannot mix two runs.
  const auto folder = std::filesystem::weakly_canonical(folder_);
  auto fresh = std::make_shared<const Recommender>(
      load_run(folder), [] { return open_cpu(1); }, read_stock_(), note_);
  fresh->warm_up();
  const Log& log = fresh->log();
  {
    const std::scoped_lock lock(mutex_);
    recommender_.swap(fresh);
  }
  statistics_.count_load(log);
  note_(fmt::format("Loaded {}: {} users, {} items", escaped(folder.string()), log.user_ids.size(),
                    log.item_ids.size()));
}

std::shared_ptr<const Recommender> Service::current() const {
  const std::scoped_lock lock(mutex_);
  return recommender_;
}

// A probe carries no token, and learns nothing.
void Service::admit(const HttpRequest& head) {
  if (head.path != kHealth) access_.check(head);
}

HttpResponse Service::answer(const HttpRequest& request) {
  const Stopwatch stopwatch;
  HttpResponse response;
  try {
    response = route(request);
  } catch (const UsageError& error) {
    response = failure(HttpStatus::bad_request, error.what());
  } catch (const UnknownId& error) {
    response = failure(HttpStatus::not_found, error.what());
  } catch (const std::exception& error) {
    response = failure(HttpStatus::internal_error, error.what());
  }
  statistics_.count_response(endpoint_of(request.path), response.status, stopwatch.seconds());
  return response;
}

HttpResponse Service::refuse(std::string_view path, const HttpError& error) {
  statistics_.count_response(endpoint_of(path), error.status, 0);
  return failure(error.status, error.what());
}

HttpResponse Service::route(const HttpRequest& request) {
  const std::string_view path = endpoint_of(request.path);
  if (path == kOther) {
    return failure(HttpStatus::not_found,
                   fmt::format("there is no {}; the paths are {}", excerpt(request.path),
                               fmt::join(kPaths, ", ")));
  }
  const bool posted = path == kRecommend || path == kSimilar;
  if (posted ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
    HttpResponse response = failure(HttpStatus::method_not_allowed,
                                    fmt::format("use {} for {}", posted ? "POST" : "GET", path));
    response.allow = posted ? "POST" : "GET, HEAD";
    return response;
  }

  const auto recommender = current();
  if (path == kRecommend) {
    const Answer list = recommender->recommend(parse_recommend(request.body));
    statistics_.count_answer(list);
    return {.body = answer_json({recommender->log().item_ids, recommender->titles()}, list)};
  }
  if (path == kSimilar) {
    const auto [item, list] = parse_similar(request.body);
    return {.body = answer_json({recommender->log().item_ids, recommender->titles()},
                                recommender->similar(item, list))};
  }
  if (path == kMetrics) {
    return {.body = statistics_.text(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }
  return {.body = path == kHealth ? "{\"status\":\"ok\"}\n" : kOpenApi};
}

}  // namespace hyperclr
