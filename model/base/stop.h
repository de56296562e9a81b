// Lets loops deep in a long call end it early, with no callback handed down to each of them.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace hyperclr {

// Is called between the parts of a long call, and may throw to end it.
using Poll = std::function<void()>;

// While it lives, stop_if_asked() on this thread consults `should_stop`.
class StopScope {
 public:
  explicit StopScope(std::function<bool()> should_stop);
  ~StopScope();
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

  // Null if this thread has none.
  static StopScope* current();

  // Throws Stopped. Any thread but the scope's own sees only the last answer.
  void check();

 private:
  std::function<bool()> should_stop_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> asked_ = false;
  StopScope* outer_;
};

// Throws Stopped if the caller of the library wants that. It is cheap enough for every
// hundredth row. A helper thread passes the scope of the thread that started it.
void stop_if_asked(StopScope* scope = StopScope::current());

}  // namespace hyperclr
