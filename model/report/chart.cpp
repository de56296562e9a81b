#include "model/report/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/report/canvas.h"
#include "model/report/table.h"

namespace hyperclr::report {
namespace {

constexpr double kLeft = 54;
constexpr double kRight = Canvas::kWidth - 20;
constexpr double kTop = 42;
constexpr double kBottom = 222;
constexpr double kLine = 17;  // of text
// The opacities of rules.
constexpr double kFaint = 0.12;
constexpr double kFirm = 0.5;

struct Range {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(double value, double margin = 0) {
    low = std::min(low, value - margin);
    high = std::max(high, value + margin);
  }
};

// The axes, labels and legend that lines and bars share.
class Frame {
 public:
  Frame(const Chart& chart, bool from_zero)
      : canvas(chart.title),
        chart_(chart),
        x_(axis_of(&Point::x, false, kLeft, kRight, 1)),
        y_(axis_of(&Point::y, from_zero, kBottom, kTop, 0)) {
    for (const double tick : y_.ticks()) {
      canvas.rule({kLeft, y_(tick)}, {kRight, y_(tick)}, tick == 0 ? kFirm : kFaint);
      canvas.text({kLeft - 6, y_(tick)}, y_.label(tick), "end");
    }
    chart.categories.empty() ? label_numbers() : label_categories();
    canvas.text({(kLeft + kRight) / 2, row_ += kLine + 2}, chart.x_label, "middle");
    if (chart.marked_x)
      canvas.rule({x(*chart.marked_x), kTop}, {x(*chart.marked_x), kBottom}, kFirm);
    if (chart.series.size() > 1) draw_legend();
  }

  double band() const { return (kRight - kLeft) / static_cast<double>(chart_.categories.size()); }
  double x(double value) const {
    return chart_.categories.empty() ? x_(value) : kLeft + (value + 0.5) * band();
  }
  double y(double value) const { return y_(value); }
  std::string svg() const { return canvas.svg(row_ + kLine); }

  Canvas canvas;

 private:
  Axis axis_of(double Point::* coordinate, bool from_zero, double from, double to,
               double least_step) const {
    Range range;
    for (const Series& series : chart_.series) {
      for (const Point& point : series.points) {
        range.add(point.*coordinate, coordinate == &Point::y ? point.spread : 0);
      }
    }
    if (from_zero || range.low > range.high) range.add(0);
    return {range.low, range.high, from, to, least_step};
  }

  void label_numbers() {
    for (const double tick : x_.ticks()) canvas.text({x_(tick), row_}, x_.label(tick), "middle");
  }

  // Where names would touch, only some are written.
  void label_categories() {
    double widest = 1;
    for (const Category& category : chart_.categories) {
      widest = std::max(widest, Canvas::width_of(category.name));
    }
    const auto stride = static_cast<size_t>(std::ceil(0.8 * widest / band()));
    for (size_t c = 0; c < chart_.categories.size(); c += stride) {
      const auto& [name, detail] = chart_.categories[c];
      const double middle = x(static_cast<double>(c));
      canvas.text({middle, row_}, name, "middle");
      if (!detail.empty()) canvas.text({middle, row_ + kLine - 2}, detail, "middle", 0.55);
    }
    const auto has_detail = [](const Category& category) { return !category.detail.empty(); };
    if (std::ranges::any_of(chart_.categories, has_detail)) row_ += kLine - 2;
  }

  void draw_legend() {
    row_ += 6;
    for (double left = kRight; const Series& series : chart_.series) {
      const double width = 26 + Canvas::width_of(series.name);
      if (left + width > Canvas::kWidth) {
        left = 12;
        row_ += kLine;
      }
      canvas.bar({left, row_ - 5}, {left + 10, row_ + 5}, series.colour, series.name);
      canvas.text({left + 15, row_}, series.name, "start", 1);
      left += width;
    }
  }

  const Chart& chart_;
  Axis x_;
  Axis y_;
  double row_ = kBottom + 14;  // the lowest line of text so far
};

std::string tip(const std::string& name, double value) { return name + ": " + score_text(value); }

}  // namespace

std::string line_chart(const Chart& chart) {
  constexpr size_t kMostDots = 12;
  Frame frame(chart, /*from_zero=*/false);
  for (const auto& [name, colour, points] : chart.series) {
    std::vector<Pixel> path;
    for (const auto [x, y, spread] : points) {
      const Pixel at = path.emplace_back(Pixel{frame.x(x), frame.y(y)});
      if (spread > 0) {
        frame.canvas.rule({at.x, frame.y(y - spread)}, {at.x, frame.y(y + spread)}, kFirm);
      }
      const bool few = points.size() <= kMostDots || !chart.categories.empty();
      if (few || x == chart.marked_x) frame.canvas.dot(at, colour, tip(name, y));
    }
    frame.canvas.line(path, colour);
  }
  return frame.svg();
}

std::string bar_chart(const Chart& chart) {
  Frame frame(chart, /*from_zero=*/true);
  const auto count = static_cast<double>(chart.series.size());
  const double width = std::min(0.72 * frame.band() / count, 44.);
  for (double place = -count / 2; const auto& [name, colour, points] : chart.series) {
    for (const Point& point : points) {
      const double left = frame.x(point.x) + place * width;
      frame.canvas.bar({left + 1, frame.y(point.y)}, {left + width - 1, frame.y(0)}, colour,
                       tip(name, point.y));
    }
    ++place;
  }
  return frame.svg();
}

std::string interval_chart(const std::string& title, const std::string& x_label,
                           const std::vector<Estimate>& estimates) {
  constexpr double kPitch = 26;
  Range range{0, 0};
  double left = 0;
  for (const Estimate& estimate : estimates) {
    range.add(estimate.value, estimate.margin);
    left = std::clamp(24 + Canvas::width_of(estimate.name), left, std::max(left, kRight / 2));
  }
  const double bottom = kTop + kPitch * static_cast<double>(estimates.size());
  // A label and the gap beside it take about 56 pixels.
  const Axis x(range.low, range.high, left, kRight,
               (range.high - range.low) * 56 / (kRight - left));

  Canvas canvas(title);
  for (const double tick : x.ticks()) {
    canvas.rule({x(tick), kTop}, {x(tick), bottom}, tick == 0 ? kFirm : kFaint);
    canvas.text({x(tick), bottom + 14}, x.label(tick), "middle");
  }
  canvas.text({Canvas::kWidth / 2, bottom + 16 + kLine}, x_label, "middle");
  for (double y = kTop + kPitch / 2; const auto& [name, colour, value, margin] : estimates) {
    canvas.text({8, y}, name, "start", 1);
    canvas.line(std::array{Pixel{x(value - margin), y}, Pixel{x(value + margin), y}}, colour);
    canvas.dot({x(value), y}, colour, tip(name, value));
    y += kPitch;
  }
  return canvas.svg(bottom + 16 + 2 * kLine);
}

}  // namespace hyperclr::report
