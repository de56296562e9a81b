// hyperclr._core: the public C++ interface, with options as dicts and results as arrays.
#include <nanobind/ndarray.h>

#include <charconv>

#include "call.h"
#include "options.h"

namespace hyperclr::python {
namespace {

using Path = std::filesystem::path;
using Texts = std::vector<std::string>;

template <class T>
nb::object array_of(std::vector<T> values) {
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* it) noexcept { delete static_cast<std::vector<T>*>(it); });
  return nb::cast(nb::ndarray<nb::numpy, T>(kept->data(), {kept->size()}, owner));
}

// Only if each number spells its id exactly, which 007 does not.
template <class T>
std::optional<std::vector<T>> numbers_of(const Texts& ids) {
  std::vector<T> numbers(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    std::from_chars(ids[i].data(), ids[i].data() + ids[i].size(), numbers[i]);
    if (std::to_string(numbers[i]) != ids[i]) return std::nullopt;
  }
  return numbers;
}

bool is_text(const std::string& type) { return type == "text" || type == "category"; }

// An array of integers if they all are, and otherwise a list of text.
nb::object ids_of(const Texts& ids, bool as_text) {
  if (as_text) return nb::cast(ids);
  if (auto numbers = numbers_of<int64_t>(ids)) return array_of(std::move(*numbers));
  if (auto numbers = numbers_of<uint64_t>(ids)) return array_of(std::move(*numbers));
  return nb::cast(ids);
}

// Answers, end to end.
struct Lists {
  Texts users;
  std::vector<int64_t> lengths;
  std::vector<uint8_t> popular;
  std::vector<int32_t> items;
  std::vector<float> scores;
  Texts unknown_candidates;
  Texts repeated;  // items that the model does not know, numbered on from its own
  size_t catalogue;

  explicit Lists(const TrainedModel& model) : catalogue(model.item_ids().size()) {}

  void add(const Answer& answer) {
    if (lengths.empty()) unknown_candidates = answer.unknown_candidates;
    lengths.push_back(std::ssize(answer.items));
    popular.push_back(answer.source == Source::popular ? 1 : 0);
    for (const auto [item, score] : answer.items) {
      const bool is_known = std::cmp_less(item, catalogue);
      items.push_back(is_known ? item : static_cast<int32_t>(catalogue + repeated.size()));
      if (!is_known) repeated.push_back(answer.unknown_items[item - catalogue]);
      scores.push_back(score);
    }
  }

  TrainedModel::Take taker() {
    return [this](const std::string& user, const Answer& answer) {
      users.push_back(user);
      add(answer);
    };
  }
};

TrainedModel train_model(nb::handle log, nb::handle valid, nb::handle test, const nb::dict& named,
                         nb::handle watcher) {
  Call call(watcher);
  const Options given(named);
  TrainOptions options;
  given.take("model", options.model);
  given.take("config", options.config);
  given.take("settings", options.settings);
  given.take("split", options.split);
  given.take("target", options.target);
  given.take("items", options.items);
  given.take("out", options.out);
  given.take("overwrite", options.overwrite);
  given.take("force", options.force);
  given.take("resume", options.resume);
  given.take("init_from", options.init_from);
  given.take("refit", options.refit);
  given.take(options.hardware);
  options.reading = given.reading();
  options.valid = call.source(valid);
  options.test = call.source(test);
  const LogSource source = call.source(log);
  TrainedModel model(nullptr);
  call.run([&](const Monitor& monitor) { model = train(source, options, monitor); });
  return model;
}

TrainedModel load_model(const Path& folder, const nb::dict& named, nb::handle watcher) {
  LoadOptions options;
  Options(named).take(options.hardware);
  TrainedModel model(nullptr);
  Call(watcher).run([&](const Monitor& monitor) { model = load(folder, options, monitor); });
  return model;
}

int64_t forget_in(const Path& folder, const Texts& users, nb::handle watcher) {
  int64_t events = 0;
  Call(watcher).run([&](const Monitor& monitor) { events = forget(folder, users, monitor); });
  return events;
}

nb::tuple read(nb::handle log, const nb::dict& named, nb::handle watcher) {
  Call call(watcher);
  const LogSource source = call.source(log);
  const LogOptions options = Options(named).reading();
  Sequences read;
  call.run([&](const Monitor& monitor) { read = read_sequences(source, options, monitor); });
  const auto& [user_type, item_type] = read.id_types;
  return nb::make_tuple(read.id_types, ids_of(read.user_ids, is_text(user_type)),
                        ids_of(read.item_ids, is_text(item_type)),
                        array_of(std::move(read.offsets)), array_of(std::move(read.items)),
                        array_of(std::move(read.times)));
}

Lists recommend(const TrainedModel& model, const nb::dict& named, nb::handle watcher) {
  const Options given(named);
  RecommendRequest request;
  request.list = given.list();
  given.take("user", request.user);
  given.take("history", request.history);
  given.take("types", request.types);
  given.take("together", request.together);
  Texts times;
  given.take("times", times);
  for (const std::string& time : times) request.times.push_back(microseconds_of(time));
  Lists lists(model);
  if (request.user) lists.users = {*request.user};
  Call(watcher).run([&](const Monitor& monitor) { lists.add(model.recommend(request, monitor)); });
  return lists;
}

Lists recommend_many(const TrainedModel& model, nb::handle histories, const nb::dict& named,
                     nb::handle watcher) {
  Call call(watcher);
  const Options given(named);
  const LogSource source = call.source(histories);
  const LogOptions reading = given.reading();
  const ListOptions list = given.list();
  std::optional<Texts> users;
  given.take("users", users);
  Lists lists(model);
  call.run([&](const Monitor& monitor) {
    if (users) return model.recommend_users(*users, list, lists.taker(), monitor);
    if (source.empty()) return model.recommend_all(list, lists.taker(), monitor);
    model.recommend_histories(source, reading, list, lists.taker(), monitor);
  });
  return lists;
}

Lists similar(const TrainedModel& model, const std::string& item, const nb::dict& named) {
  const ListOptions list = Options(named).list();
  const nb::gil_scoped_release free;
  Lists lists(model);
  lists.add(model.similar(item, list));
  return lists;
}

std::string evaluate(const TrainedModel& model, nb::handle log, const nb::dict& named,
                     nb::handle watcher) {
  Call call(watcher);
  const Options given(named);
  EvaluateOptions options;
  options.log = call.source(log);
  options.reading = given.reading();
  given.take("k", options.cutoffs);
  given.take("ranks", options.ranks_file);
  given.take("users", options.users);
  given.take(options.hardware);
  Report report;
  call.run([&](const Monitor& monitor) { report = model.evaluate(options, monitor); });
  return report.json;
}

auto item_embeddings(const TrainedModel& model) {
  const auto [values, width] = model.item_embeddings();
  return nb::ndarray<nb::numpy, const float>(values.data(), {values.size() / width, width});
}

// The keywords have the names of the library's options.
std::string spell_as_keyword(std::string_view option, std::string_view value) {
  const std::string name(option);
  if (option == "help") return "the manual";
  if (value.empty()) return '`' + name + '`';
  if (value == "true") return name + "=True";
  if (value == "false") return name + "=False";
  return name + "=\"" + std::string(value) + '"';
}

void raise(PyObject* kind, const std::exception& error) {
  PyErr_SetObject(kind, text_of(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const nb::builtin_exception&) {
    throw;
  } catch (const UsageError& error) {
    raise(PyExc_ValueError, error);
  } catch (const UnknownId& error) {
    raise(PyExc_KeyError, error);
  } catch (const NotFinite& error) {
    raise(PyExc_FloatingPointError, error);
  } catch (const std::runtime_error& error) {
    raise(PyExc_RuntimeError, error);
  }
}

void define(nb::module_& module) {
  using Model = TrainedModel;
  const auto without_gil = nb::call_guard<nb::gil_scoped_release>();
  spell_options_with(spell_as_keyword);
  nb::register_exception_translator(translate);
  module.attr("version") = HYPERCLR_VERSION;
  module.def("train", train_model)
      .def("load", load_model)
      .def("read", read)
      .def("forget", forget_in);

  nb::class_<Lists>(module, "Lists")
      .def("users", [](const Lists& lists, bool as_text) { return ids_of(lists.users, as_text); })
      .def_ro("unknown_candidates", &Lists::unknown_candidates)
      .def("repeated",
           [](const Lists& lists, bool as_text) { return ids_of(lists.repeated, as_text); })
      .def("lengths", [](const Lists& lists) { return array_of(lists.lengths); })
      .def("popular", [](const Lists& lists) { return array_of(lists.popular); })
      .def("items", [](const Lists& lists) { return array_of(lists.items); })
      .def("scores", [](const Lists& lists) { return array_of(lists.scores); });

  nb::class_<Model>(module, "Model")
      .def("recommend", recommend)
      .def("recommend_many", recommend_many)
      .def("similar", similar)
      .def("evaluate", evaluate)
      .def("user_ids",
           [](const Model& m) { return ids_of(m.user_ids(), is_text(m.id_types().first)); })
      .def("item_ids",
           [](const Model& m) { return ids_of(m.item_ids(), is_text(m.id_types().second)); })
      .def("id_types", &Model::id_types)
      .def("titles", &Model::titles)
      .def("item_embeddings", item_embeddings, nb::rv_policy::reference_internal)
      .def("settings", &Model::settings_json)
      .def(
          "metrics", [](const Model& model) { return model.metrics().json; }, without_gil)
      .def("save", &Model::save, without_gil);
}

}  // namespace
}  // namespace hyperclr::python

NB_MODULE(_core, module) { hyperclr::python::define(module); }
