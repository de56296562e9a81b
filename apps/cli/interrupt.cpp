#include "apps/cli/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace hyperclr {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void defer_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int received) { noted_signal = received; });
  }
  // Ctrl-C also ends a `tee` that reads the notes, and writing to it must not end this program.
  std::signal(SIGPIPE, SIG_IGN);
}

bool interrupted() { return noted_signal != 0; }

void exit_by_interrupt() {
  const int number = interrupted() ? noted_signal.load() : SIGTERM;  // else another process got it
  std::signal(number, SIG_DFL);
  std::raise(number);
  std::_Exit(128 + number);  // a container's first process ignores its own signals
}

}  // namespace hyperclr
