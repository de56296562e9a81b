#include "model/base/stop.h"

#include <utility>

#include "include/hyperclr/errors.h"

namespace hyperclr {
namespace {

thread_local StopScope* innermost = nullptr;

}  // namespace

StopScope::StopScope(std::function<bool()> should_stop)
    : should_stop_(std::move(should_stop)), outer_(std::exchange(innermost, this)) {}

StopScope::~StopScope() { innermost = outer_; }

StopScope* StopScope::current() { return innermost; }

void StopScope::check() {
  if (std::this_thread::get_id() == owner_ && should_stop_()) asked_ = true;
  if (asked_) throw Stopped("stopped");
}

void stop_if_asked(StopScope* scope) {
  if (scope != nullptr) scope->check();
}

}  // namespace hyperclr
