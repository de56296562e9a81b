#include "call.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace hyperclr::python {
namespace {

using Array = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> values_of(const Array& array) {
  return {static_cast<const T*>(array.data()), array.size()};
}

}  // namespace

nb::object text_of(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

Call::Call(nb::handle watcher) : watcher_(watcher) {}

Frame::Values Call::Table::fetch(size_t column, size_t first, size_t count) {
  const nb::gil_scoped_acquire gil;
  auto& [owner, texts] = columns[column];
  owner = frame.attr("fetch")(column, first, count);
  if (!nb::isinstance<nb::str>(owner)) {
    const auto array = nb::cast<Array>(owner, /*convert=*/false);
    if (array.dtype() == nb::dtype<float>()) return values_of<float>(array);
    if (array.dtype() == nb::dtype<double>()) return values_of<double>(array);
    if (array.dtype() == nb::dtype<uint64_t>()) return values_of<uint64_t>(array);
    if (array.dtype() != nb::dtype<int64_t>()) throw nb::type_error("a column has a wrong dtype");
    if (headings[column].type == "time") return values_of<Frame::Time>(array);
    return values_of<int64_t>(array);
  }

  Py_ssize_t size = 0;
  const char* joined = PyUnicode_AsUTF8AndSize(owner.ptr(), &size);
  if (joined == nullptr) throw nb::python_error();
  texts.clear();
  for (const char* cell = joined; cell <= joined + size; cell += texts.back().size() + 1) {
    texts.emplace_back(cell);
  }
  return std::span<const std::string_view>(texts);
}

LogSource Call::source(nb::handle log) {
  if (nb::isinstance<nb::list>(log)) return nb::cast<std::vector<std::filesystem::path>>(log);
  Table& table = tables_.emplace_back();
  table.frame = nb::borrow(log);
  for (const nb::handle heading : log.attr("headings")) {
    Frame::Heading& next = table.headings.emplace_back();
    next.name = nb::cast<std::string>(heading[0]);
    next.type = nb::cast<std::string>(heading[1]);
  }
  table.columns.resize(table.headings.size());
  const auto rows = nb::cast<size_t>(log.attr("rows"));
  return Frame{table.headings, rows, std::bind_front(&Table::fetch, &table)};
}

void Call::in_python(const std::function<void()>& callback) {
  const nb::gil_scoped_acquire gil;
  try {
    callback();
  } catch (const nb::python_error&) {
    if (!raised_) raised_ = std::current_exception();
  }
}

// Another thread may keep the GIL for 5 ms, so looking for signals more often would cost speed.
bool Call::should_stop() {
  constexpr std::chrono::milliseconds kBetweenLooks{150};
  if (!raised_ && std::chrono::steady_clock::now() - last_look_ >= kBetweenLooks) {
    in_python([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    last_look_ = std::chrono::steady_clock::now();
  }
  return raised_ != nullptr;
}

Monitor Call::monitor() {
  Monitor monitor;
  if (const nb::object write = watcher_.attr("write"); !write.is_none()) {
    const auto show = [this](std::string_view text) {
      in_python([&] { watcher_.attr("write")(text_of(text)); });
    };
    monitor = text_monitor(show, nb::cast<int>(watcher_.attr("columns")));
  }
  if (const nb::object on_epoch = watcher_.attr("on_epoch"); !on_epoch.is_none()) {
    monitor.epoch_done = [this, show = monitor.epoch_done](const EpochReport& report) {
      show(report);
      in_python([&] {
        watcher_.attr("on_epoch")(report.epoch, report.loss, report.valid_ndcg,
                                  report.train_seconds, report.valid_seconds);
      });
    };
  }
  monitor.should_stop = [this] { return should_stop(); };
  return monitor;
}

void Call::run(const std::function<void(const Monitor&)>& work) {
  try {
    const Monitor watching = monitor();
    const nb::gil_scoped_release free;
    work(watching);
  } catch (const std::exception&) {
    if (!raised_) throw;
  }
  if (raised_) std::rethrow_exception(raised_);
}

}  // namespace hyperclr::python
