#include <fmt/format.h>

#include <cmath>
#include <memory>
#include <utility>

#include "include/hyperclr/monitor.h"
#include "model/base/stopwatch.h"
#include "model/base/text.h"

namespace hyperclr {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

std::string duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  if (whole >= 60) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} s", whole);
}

class Display {
 public:
  Display(std::function<void(std::string_view)> write, int columns)
      : write_(std::move(write)), columns_(columns) {}

  ~Display() {
    try {
      clear_bar();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the bar then stays.
    }
  }

  void print_line(std::string_view line) {
    clear_bar();
    write_(fmt::format("{}\n", escaped(line)));
    since_line_ = since_shown_ = {};
  }

  void show(const EpochReport& report) {
    validation_seconds_ = report.valid_seconds;
    print_line(fmt::format("Epoch {:<3}  loss {:.4f}  valid NDCG@10 {:.4f}  {:.1f} s", report.epoch,
                           report.loss, report.valid_ndcg,
                           report.train_seconds + report.valid_seconds));
  }

  void show(const Progress& progress) {
    constexpr int kBarWidth = 24;
    const bool terminal = columns_ > 0;
    const bool due =
        terminal ? !bar_visible_ || since_shown_.seconds() > 0.1 : since_shown_.seconds() > 30;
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
    if (!terminal) return write_(fmt::format("{:<9}  {}\n", title, status));
    const std::string done(static_cast<size_t>(share * kBarWidth), '#');
    const auto bar = fmt::format("{:<9}  [{:.<{}}] {}", title, done, kBarWidth, status);
    // A bar that wrapped could not be redrawn in place.
    write_(fmt::format("{}{:.{}}", kClearLine, bar, columns_ - 1));
    bar_visible_ = true;
  }

 private:
  void clear_bar() {
    if (std::exchange(bar_visible_, false)) write_(kClearLine);
  }

  std::function<void(std::string_view)> write_;
  int columns_;
  bool bar_visible_ = false;
  double validation_seconds_ = 0;
  Stopwatch since_line_;  // every epoch starts right after a line
  Stopwatch since_shown_;
};

}  // namespace

Monitor text_monitor(std::function<void(std::string_view)> write, int terminal_columns) {
  const auto display = std::make_shared<Display>(std::move(write), terminal_columns);
  return {.note = [display](std::string_view note) { display->print_line(note); },
          .progress = [display](const Progress& progress) { display->show(progress); },
          .epoch_done = [display](const EpochReport& report) { display->show(report); }};
}

}  // namespace hyperclr
