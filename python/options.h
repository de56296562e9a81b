// Keyword arguments, as the library's options.
#pragma once

#include <hyperclr/hyperclr.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

namespace hyperclr::python {

namespace nb = nanobind;

class Options {
 public:
  explicit Options(nb::dict given) : given_(std::move(given)) {}

  // An option that is absent or None leaves the field as it is.
  template <class T>
  void take(const char* name, T& field) const {
    const nb::handle value = PyDict_GetItemString(given_.ptr(), name);
    if (!value || value.is_none() || nb::try_cast(value, field)) return;
    PyErr_Format(PyExc_TypeError, "`%s` cannot be %.200R", name, value.ptr());
    throw nb::python_error();
  }

  // `words` are in the order of the enum's values.
  template <class Enum>
  void choose(const char* name, Enum& field, std::array<const char*, 3> words) const {
    std::string word = words[static_cast<size_t>(field)];
    take(name, word);
    const auto* found = std::ranges::find(words, word);
    if (found == words.end()) {
      throw UsageError(std::string("`") + name + "` must be " + words[0] + ", " + words[1] +
                       " or " + words[2]);
    }
    field = static_cast<Enum>(found - words.begin());
  }

  void take(Hardware& hardware) const {
    choose("device", hardware.device, {"auto", "cpu", "cuda"});
    take("threads", hardware.threads);
  }

  LogOptions reading() const {
    LogOptions options;
    take("format", options.format);
    take("user_column", options.user_column);
    take("item_column", options.item_column);
    take("time_column", options.time_column);
    take("type_column", options.type_column);
    take("basket_column", options.basket_column);
    take("quantity_column", options.quantity_column);
    take("ties", options.ties);
    take("date_order", options.date_order);
    take("encoding", options.encoding);
    take("skip_bad_rows", options.skip_bad_rows);
    take("where", options.where);
    take("conditions", options.conditions);
    take("since", options.since);
    take("until", options.until);
    take("drop_users", options.drop_users);
    take("drop_items", options.drop_items);
    take("dedupe", options.dedupe);
    take("min_count", options.min_count);
    take("no_filters", options.no_filters);
    return options;
  }

  ListOptions list() const {
    ListOptions options{.repeat_unknown = true};
    take("k", options.k);
    choose("seen", options.seen, {"auto", "keep", "drop"});
    take("candidates", options.stock.candidates);
    take("exclude", options.stock.exclude);
    return options;
  }

 private:
  nb::dict given_;
};

}  // namespace hyperclr::python
