// One call from Python into the library, which works without the GIL.
#pragma once

#include <hyperclr/hyperclr.h>
#include <nanobind/nanobind.h>

#include <deque>
#include <exception>

namespace hyperclr::python {

namespace nb = nanobind;

// It owns every Python object that the library may call back, so none is freed without the GIL.
class Call {
 public:
  // `watcher` is a hyperclr._monitor.Watcher.
  explicit Call(nb::handle watcher);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // From a list of paths, or from a hyperclr._frames.Frame.
  LogSource source(nb::handle log);

  // Whatever a callback or a signal's handler raises stops the work, and is then raised from here.
  void run(const std::function<void(const Monitor&)>& work);

 private:
  // What the values that were last fetched of a column point into.
  struct Fetched {
    nb::object owner;
    std::vector<std::string_view> texts;
  };

  struct Table {
    nb::object frame;
    std::vector<Frame::Heading> headings;
    std::vector<Fetched> columns;

    Frame::Values fetch(size_t column, size_t first, size_t count);
  };

  Monitor monitor();
  void in_python(const std::function<void()>& callback);
  bool should_stop();

  nb::handle watcher_;
  std::deque<Table> tables_;
  std::exception_ptr raised_;
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
};

// Bytes that are not UTF-8 become U+FFFD.
nb::object text_of(std::string_view text);

}  // namespace hyperclr::python
