// What /metrics reports. Any thread may call these.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "apps/http/http.h"
#include "include/hyperclr/model.h"

namespace hyperclr {

class Statistics {
 public:
  // `endpoint` is one of a few constants, so that no client can add a series.
  void count_response(std::string_view endpoint, HttpStatus status, double seconds);
  void count_answer(const Answer& answer);
  void count_load(const TrainedModel& model);
  void count_failed_reload();
  void set_connections(size_t open);

  // In Prometheus's text format.
  std::string text() const;

 private:
  static constexpr std::array kBounds{.0001, .00025, .0005, .001, .0025, .005, .01, .05, .25, 1.};

  struct Endpoint {
    std::map<HttpStatus, int64_t> responses;
    std::array<int64_t, kBounds.size() + 1> by_duration{};
    double seconds = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string_view, Endpoint> endpoints_;
  std::map<Source, int64_t> answers_{{Source::model, 0}, {Source::popular, 0}};
  size_t unknown_items_ = 0;
  size_t connections_ = 0;
  int64_t loads_ = 0;
  int64_t failed_reloads_ = 0;
  int64_t loaded_at_ = 0;
  size_t users_ = 0;
  size_t items_ = 0;
};

}  // namespace hyperclr
