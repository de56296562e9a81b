#include "tests/fuzz/sample_run.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

#include "engine/safetensors.h"
#include "kernels/ranking/blend.h"
#include "model/run/layout.h"
#include "model/settings/presets.h"

namespace hyperclr::fuzz {
namespace {

using Json = nlohmann::ordered_json;
using Words = std::vector<std::string>;

constexpr const char* kRecord = "~record";

struct Edit {
  std::string verb;
  std::string target;
  size_t place = 0;
  std::string value;
};

std::string among(const Words& words, const std::string& word) {
  if (words.empty() || std::ranges::count(words, word) > 0) return word;
  return words[std::hash<std::string>()(word) % words.size()];
}

std::string edited_json(std::string_view text, const Edit& edit) {
  Json json = Json::parse(text);
  Words pointers;
  const Json flat = json.flatten();
  for (const auto& [leaf, value] : flat.items()) {
    pointers.push_back(leaf);
    pointers.push_back(leaf.substr(0, leaf.rfind('/')));
  }
  const std::string pointer = among(pointers, edit.target);
  if (edit.verb == "drop") {
    json = json.patch(Json::array({{{"op", "remove"}, {"path", pointer}}}));
  } else {
    json[Json::json_pointer(pointer)] =
        Json::accept(edit.value) ? Json::parse(edit.value) : Json(edit.value);
  }
  return layout::json_text(json);
}

template <class T>
void put(Safetensors& file, const std::string& name, const Edit& edit, std::string& storage) {
  const std::vector<size_t> shape = file.arrays().at(name).shape;
  size_t width = shape.size() == 2 ? shape[1] : 0;
  std::vector<T> values = file.get<T>(name);
  if (edit.verb == "set" && !values.empty()) {
    const char* text = edit.value.c_str();
    values[edit.place % values.size()] = std::is_integral_v<T>
                                             ? static_cast<T>(std::strtoll(text, nullptr, 10))
                                             : static_cast<T>(std::strtof(text, nullptr));
  }
  if (edit.verb == "resize") values.resize(edit.place % 1000 * std::max<size_t>(width, 1));
  if (edit.verb == "reshape") width = edit.place;
  storage.assign(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  file.add<T>(name, {reinterpret_cast<const T*>(storage.data()), values.size()}, width);
}

std::string edited_arrays(const std::string& bytes, const Edit& edit, bool in_record) {
  const Safetensors before(bytes);
  Words names;
  for (const auto& [name, array] : before.arrays()) names.push_back(name);
  const std::string target = in_record ? kRecord : among(names, edit.target);
  Safetensors after = before;
  std::string storage;
  if (in_record) {
    after.add<char>(target, storage = edited_json(before.arrays().at(target).bytes, edit));
  } else if (edit.verb == "drop") {
    std::string renamed = bytes;
    return renamed.replace(renamed.find('"' + target + '"') + 1, 1, "_");
  } else if (before.holds<float>(target)) {
    put<float>(after, target, edit, storage);
  } else if (before.holds<double>(target)) {
    put<double>(after, target, edit, storage);
  } else if (before.holds<uint16_t>(target)) {
    put<uint16_t>(after, target, edit, storage);
  } else if (before.holds<int64_t>(target)) {
    put<int64_t>(after, target, edit, storage);
  } else if (before.holds<int32_t>(target)) {
    put<int32_t>(after, target, edit, storage);
  } else {
    put<int8_t>(after, target, edit, storage);
  }
  return after.file();
}

void seal_checkpoint(std::string& bytes) {
  const Safetensors file(bytes);
  const std::string& stale = file.metadata.at("checksum");
  bytes.replace(bytes.find(stale), stale.size(), checkpoint_checksum(file));
}

void seal_config(RunFiles& files) {
  Json config = Json::parse(files[layout::kConfig]);
  for (const auto& [name, bytes] : files) {
    if (config.at("files").contains(name)) config["files"][name] = layout::checksum(bytes);
  }
  config["checksum"] = layout::own_checksum(config);
  files[layout::kConfig] = layout::json_text(config);
}

// An earlier edit may have left a file that no longer parses. It then stays as it is.
template <class Step>
void if_possible(Step step) {
  try {
    step();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

// So few events teach no ranker, and only runs of earlier formats have a prior and a blend.
void add_every_array(Model& model) {
  const Links& links = model.counts->links;
  const std::vector<float> by_edge(links.columns.size(), 0.1F);
  model.prior = std::make_shared<Sparse>(Sparse{links.offsets, links.columns, by_edge});
  model.blend = {std::vector<float>(size_t{LogitBlend::kItemRows} * model.items, 1),
                 by_edge,
                 by_edge,
                 std::vector<float>(Repeat::kSignals, 1),
                 by_edge,
                 {1}};
  const std::vector<float> ones(Signals::kCount, 1);
  const Ranker ranker{std::vector<float>(RankerNetwork().parameters().size(), 0.01F), ones, ones,
                      1};
  model.rankers = {.next = ranker, .together = ranker, .nights = 1};
}

RunFiles train_sample(const std::string& model) {
  Settings settings;
  select_model(settings, model);
  if (reads(model_of(settings), "dim")) settings.dim = 16;
  settings.epochs = 2;
  settings.max_len = 4;
  const auto& [log, split] = sample_data();
  std::ostringstream checkpoint;
  Observer observer{.wants_checkpoint = [] { return true; }};
  observer.checkpoint = [&](const TrainingState& state) {
    if (state.fitted) return;
    checkpoint.str("");
    write_checkpoint(checkpoint, {.request = {settings}}, state);
  };
  Run run{.log = log,
          .catalog = {.ids = log.item_ids, .titles = log.item_ids},
          .split = split.record,
          .request = {settings}};
  run.model = train(*open_cpu(1), log, split, {settings}, /*refit=*/false, observer).model;
  if (settings.blend) add_every_array(run.model);
  RunFiles files{{layout::kCheckpoint, checkpoint.str()}};
  for (const auto& [name, write] : encode_run(run, {}, "")) {
    std::ostringstream bytes;
    write(bytes);
    files[name] = bytes.str();
  }
  return files;
}

}  // namespace

const Dataset& sample_data() {
  static const Dataset data = [] {
    Log log;
    for (int item = 0; item < 10; ++item) log.item_ids.push_back(fmt::format("i{}", item));
    for (int user = 0; user < 12; ++user) {
      log.user_ids.push_back(fmt::format("u{}", user));
      for (int event = 0; event < 4 + user % 4; ++event) {
        log.histories.items.push_back((user + event * (1 + user % 2)) % 10);
        log.histories.times.push_back(1'700'000'000'000'000 + int64_t{event} * event * 60'000'000);
      }
      log.histories.offsets.push_back(std::ssize(log.histories.items));
    }
    return Dataset{log, split_last(log.histories)};
  }();
  return data;
}

const RunFiles& sample_run(const std::string& model) {
  static std::map<std::string, RunFiles> runs;
  Words names;
  for (const ModelKind& kind : models()) names.emplace_back(kind.name);
  const std::string name = among(names, model);
  if (!runs.contains(name)) runs[name] = train_sample(name);
  return runs[name];
}

void edit(RunFiles& files, std::string_view line) {
  std::istringstream words{std::string(line)};
  std::string part;
  std::string place;
  Edit change;
  std::getline(words >> part >> change.verb >> change.target >> place >> std::ws, change.value);
  part = among({"config", "ids", "model", "histories", "split", "checkpoint", "record"}, part);
  change.verb = among({"set", "resize", "reshape", "drop", "splice"}, change.verb);
  change.place = std::strtoull(place.c_str(), nullptr, 10);

  const bool is_json = part == "config" || part == "ids";
  const bool in_record = part == "record";
  std::string& bytes =
      files[in_record ? layout::kCheckpoint : part + (is_json ? ".json" : ".safetensors")];
  if_possible([&] {
    if (change.verb == "splice") {
      bytes.replace(change.place % bytes.size(), change.value.size(), change.value);
    } else {
      bytes = is_json ? edited_json(bytes, change) : edited_arrays(bytes, change, in_record);
    }
  });
}

void forge(RunFiles files, const std::filesystem::path& folder) {
  if_possible([&] { seal_checkpoint(files[layout::kCheckpoint]); });
  if_possible([&] { seal_config(files); });
  std::filesystem::create_directories(folder);
  for (const auto& [name, bytes] : files) std::ofstream(folder / name, std::ios::binary) << bytes;
}

}  // namespace hyperclr::fuzz
