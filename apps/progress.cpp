#include "apps/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <iostream>

#include "apps/command.h"

namespace hyperclr {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A bar that wrapped could not be redrawn in place.
size_t usable_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

std::string duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  if (whole >= 60) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} s", whole);
}

}  // namespace

ProgressDisplay::ProgressDisplay() : terminal_(is_terminal()) {}

ProgressDisplay::~ProgressDisplay() { clear_bar(); }

Observer ProgressDisplay::observer() {
  return {.note = [this](std::string_view note) { print_line(note); },
          .progress = [this](const Progress& progress) { show(progress); },
          .epoch_done =
              [this](const EpochReport& report) {
                validation_seconds_ = report.valid_seconds;
                print_line(fmt::format("Epoch {:<3}  loss {:.4f}  valid NDCG@10 {:.4f}  {:.1f} s",
                                       report.epoch, report.loss, report.valid_ndcg,
                                       report.train_seconds + report.valid_seconds));
              }};
}

void ProgressDisplay::clear_bar() {
  if (bar_visible_) std::cerr << kClearLine;
  bar_visible_ = false;
}

void ProgressDisplay::print_line(std::string_view line) {
  clear_bar();
  print_note(line);
  since_line_ = since_shown_ = {};
}

void ProgressDisplay::show(const Progress& progress) {
  constexpr int kBarWidth = 24;
  const bool due =
      terminal_ ? !bar_visible_ || since_shown_.seconds() > 0.1 : since_shown_.seconds() > 30;
  if (!due) return;
  since_shown_ = {};

  const double share = static_cast<double>(progress.step) / progress.steps;
  const double pass =
      since_line_.seconds() * progress.steps / (progress.step - progress.resumed_steps);
  const double epoch = pass + (progress.refitting ? 0 : validation_seconds_);
  const double left = epoch * (1 + progress.epochs_left) - pass * share;
  const auto title = fmt::format("{} {}", progress.refitting ? "Refit" : "Epoch", progress.epoch);
  // Early stopping makes the end uncertain: each gain in validation moves it.
  const auto status = fmt::format("{:3.0f}%  {} {} left", 100 * share,
                                  progress.refitting ? "about" : "at least", duration(left));
  if (!terminal_) return print_note(fmt::format("{:<9}  {}", title, status));
  const std::string done(static_cast<size_t>(share * kBarWidth), '#');
  const auto bar = fmt::format("{:<9}  [{:.<{}}] {}", title, done, kBarWidth, status);
  std::cerr << fmt::format("{}{:.{}}", kClearLine, bar, usable_columns());
  bar_visible_ = true;
}

}  // namespace hyperclr
