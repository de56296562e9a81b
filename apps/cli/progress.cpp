#include "apps/cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "apps/cli/interrupt.h"

namespace hyperclr {
namespace {

// 0 if standard error is no terminal that can redraw a line.
int terminal_columns() {
  const char* kind = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (kind != nullptr && std::string_view(kind) == "dumb")) return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Monitor terminal_monitor() {
  Monitor monitor =
      text_monitor([](std::string_view text) { std::cerr << text; }, terminal_columns());
  monitor.training_begins = defer_interrupts;
  monitor.should_stop = interrupted;
  return monitor;
}

}  // namespace hyperclr
