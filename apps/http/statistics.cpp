#include "apps/http/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "api/programs/answer_text.h"

namespace hyperclr {

void Statistics::count_response(std::string_view endpoint, HttpStatus status, double seconds) {
  const std::scoped_lock lock(mutex_);
  Endpoint& counts = endpoints_[endpoint];
  ++counts.responses[status];
  ++counts.by_duration[std::ranges::lower_bound(kBounds, seconds) - kBounds.begin()];
  counts.seconds += seconds;
}

void Statistics::count_answer(const Answer& answer) {
  const std::scoped_lock lock(mutex_);
  ++answers_[answer.source];
  unknown_items_ += answer.unknown_items.size();
}

void Statistics::count_load(const TrainedModel& model) {
  const std::scoped_lock lock(mutex_);
  ++loads_;
  loaded_at_ = std::time(nullptr);
  users_ = model.user_ids().size();
  items_ = model.item_ids().size();
}

void Statistics::count_failed_reload() {
  const std::scoped_lock lock(mutex_);
  ++failed_reloads_;
}

void Statistics::set_connections(size_t open) {
  const std::scoped_lock lock(mutex_);
  connections_ = open;
}

std::string Statistics::text() const {
  std::string text;
  std::string family;
  const auto begin = [&](const char* name, const char* type, const char* help) {
    family = std::string("hyperclr_") + name;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family, help, type);
  };
  const auto sample = [&](auto value, std::string_view suffix = "") {
    text += fmt::format("{}{} {}\n", family, suffix, value);
  };

  const std::scoped_lock lock(mutex_);
  begin("requests_total", "counter", "Responses, by path and status.");
  for (const auto& [path, endpoint] : endpoints_) {
    for (const auto& [status, count] : endpoint.responses) {
      sample(count, fmt::format(R"({{path="{}",status="{}"}})", path, static_cast<int>(status)));
    }
  }
  begin("request_seconds", "histogram", "From a whole request to its response, ready to send.");
  for (const auto& [path, endpoint] : endpoints_) {
    int64_t count = 0;
    for (size_t bucket = 0; bucket <= kBounds.size(); ++bucket) {
      const auto bound = bucket < kBounds.size() ? fmt::format("{}", kBounds[bucket]) : "+Inf";
      count += endpoint.by_duration[bucket];
      sample(count, fmt::format(R"(_bucket{{path="{}",le="{}"}})", path, bound));
    }
    sample(endpoint.seconds, fmt::format(R"(_sum{{path="{}"}})", path));
    sample(count, fmt::format(R"(_count{{path="{}"}})", path));
  }
  begin("recommendations_total", "counter", "Lists from /recommend, by source.");
  for (const auto& [source, count] : answers_) {
    sample(count, fmt::format(R"({{source="{}"}})", name_of(source)));
  }
  begin("unknown_items_total", "counter", "Items of histories that the run does not know.");
  sample(unknown_items_);
  begin("connections", "gauge", "Open connections.");
  sample(connections_);
  begin("reloads_total", "counter", "Reloads, by result.");
  sample(loads_ - 1, R"({result="ok"})");
  sample(failed_reloads_, R"({result="failed"})");
  begin("loaded_timestamp_seconds", "gauge", "When the run in use was loaded.");
  sample(loaded_at_);
  begin("users", "gauge", "Users of the run in use.");
  sample(users_);
  begin("items", "gauge", "Items of the run in use.");
  sample(items_);
  return text;
}

}  // namespace hyperclr
