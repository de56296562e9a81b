#include "apps/http/service.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "api/programs/answer_text.h"
#include "apps/http/openapi.h"
#include "apps/http/requests.h"
#include "include/hyperclr/hyperclr.h"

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

Service::Service(const std::filesystem::path& folder, LoadOptions options, Access access, Note note)
    : access_(std::move(access)), monitor_{.note = std::move(note)} {
  options.hardware = {.device = DeviceKind::cpu, .threads = 1};  // requests run side by side
  serve(load(folder, options, monitor_));
}

void Service::reload() {
  try {
    serve(current().reloaded(monitor_));
  } catch (...) {
    statistics_.count_failed_reload();
    throw;
  }
}

void Service::serve(TrainedModel model) {
  // This throws if the scores are not finite, and leaves a scorer ready for the first request.
  model.recommend({.user = model.user_ids().front(), .history = {model.item_ids().front()}});
  const std::string news =
      fmt::format("Loaded {}: {} users, {} items", escaped(model.folder().string()),
                  model.user_ids().size(), model.item_ids().size());
  statistics_.count_load(model);
  {
    const std::scoped_lock lock(mutex_);
    std::swap(model_, model);
  }
  monitor_.note(news);
}

TrainedModel Service::current() const {
  const std::scoped_lock lock(mutex_);
  return model_;
}

// A probe carries no token, and learns nothing.
void Service::admit(const HttpRequest& head) {
  if (head.path != kHealth) access_.check(head);
}

HttpResponse Service::answer(const HttpRequest& request) {
  const auto start = std::chrono::steady_clock::now();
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
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  statistics_.count_response(endpoint_of(request.path), response.status, taken.count());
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

  const TrainedModel model = current();
  const ItemNames names{model.item_ids(), model.titles()};
  if (path == kRecommend) {
    const Answer list = model.recommend(parse_recommend(request.body));
    statistics_.count_answer(list);
    return {.body = answer_json(names, list)};
  }
  if (path == kSimilar) {
    const auto [item, list] = parse_similar(request.body);
    return {.body = answer_json(names, model.similar(item, list))};
  }
  if (path == kMetrics) {
    return {.body = statistics_.text(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }
  return {.body = path == kHealth ? "{\"status\":\"ok\"}\n" : kOpenApi};
}

}  // namespace hyperclr
