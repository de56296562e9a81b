#include "model/run/checkpoint.h"

#include <nlohmann/json.hpp>

#include <fstream>

#include "engine/safetensors.h"
#include "include/hyperclr/errors.h"
#include "model/base/json.h"
#include "model/run/consistency.h"
#include "model/run/layout.h"
#include "model/run/migrations.h"
#include "model/run/ranker_arrays.h"

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kFormat = "hyperclr-checkpoint";
constexpr const char* kDamaged =
    "it is damaged or cut off; restore it, or delete it and train again";
constexpr const char* kNewer = "a newer HyperCLR wrote it; upgrade this one";

Json record_of(const JobRecord& job, const TrainingState& state) {
  Json epochs = Json::array();
  for (const EpochReport& report : state.epochs) {
    epochs.push_back(
        {report.epoch, report.loss, report.valid_ndcg, report.train_seconds, report.valid_seconds});
  }
  const TrainingState::Pass& pass = state.pass;
  return {{"request", job.request},
          {"forgotten", forgotten_json(job.request.reading.filters)},
          {"started_from", job.started_from},
          {"events", job.events ? Json(*job.events) : Json{}},
          {"seconds", job.seconds},
          {"settings", settings_json(state.settings)},
          {"epochs", epochs},
          {"best_epoch", state.best_epoch},
          {"fitted", state.fitted},
          {"focused", state.focused},
          {"is_warm", state.is_warm},
          {"knows_training", state.knows_training},
          {"pass", {pass.epoch, pass.steps, pass.loss, pass.seconds}},
          {"steps", state.optimizer.steps}};
}

int format_of(const Safetensors& file) { return std::stoi(file.metadata.at("format_version")); }

Checkpoint decode(const Safetensors& file) {
  const std::vector<char> text = file.get<char>("~record");
  const Json record = migrate_record(parse_json({text.data(), text.size()}), format_of(file));
  Checkpoint checkpoint;
  auto& [job, state] = checkpoint;
  record.at("request").get_to(job.request);
  read_forgotten(record.value("forgotten", Json{}), job.request.reading.filters);
  job.started_from = record.at("started_from");
  if (!record.at("events").is_null()) job.events = record["events"].get<Fingerprint>();
  job.seconds = record.at("seconds");

  apply_json(state.settings, record.at("settings"));
  state.weights = file.get<float>("best_weights");
  for (const Json& row : record.at("epochs")) {
    state.epochs.push_back({row.at(0), row.at(1), row.at(2), row.at(3), row.at(4)});
  }
  state.best_epoch = record.at("best_epoch");
  state.fitted = record.at("fitted");
  state.focused = record.value("focused", false);
  state.is_warm = record.value("is_warm", false);
  state.knows_training = record.value("knows_training", false);
  if (file.arrays().contains("caught_up")) state.caught_up = file.get<float>("caught_up");
  state.rankers = get_rankers(file);
  const Json& pass = record.at("pass");
  state.pass = {pass.at(0), pass.at(1), pass.at(2), pass.at(3)};
  state.optimizer = {record.at("steps"), file.get<float>("weights"), file.get<float>("means"),
                     file.get<float>("variances"), file.get<float>("averages")};
  if (file.arrays().contains("row_steps")) {
    state.optimizer.row_steps = file.get<int64_t>("row_steps");
    state.optimizer.stale_tables = file.get<float>("stale_tables");
  }
  check_state(state);
  return checkpoint;
}

}  // namespace

std::string checkpoint_checksum(const Safetensors& file) {
  layout::Checksum sum;
  for (const auto& [name, array] : file.arrays()) {
    sum.add(name + array.type);
    sum.add(array.bytes);
  }
  return sum.text();
}

void write_checkpoint(std::ostream& out, const JobRecord& job, const TrainingState& state) {
  const std::string record = layout::json_text(record_of(job, state));
  Safetensors file;
  file.add<float>("best_weights", state.weights);
  file.add<float>("caught_up", state.caught_up);
  RankerArrays arrays(file);
  arrays.add(state.rankers);
  file.add<float>("weights", state.optimizer.weights);
  file.add<float>("means", state.optimizer.means);
  file.add<float>("variances", state.optimizer.variances);
  file.add<float>("averages", state.optimizer.averages);
  file.add<float>("stale_tables", state.optimizer.stale_tables);
  file.add<int64_t>("row_steps", state.optimizer.row_steps);
  file.add<char>("~record", record);
  file.metadata = {{"format", kFormat},
                   {"format_version", std::to_string(kFormatVersion)},
                   {"checksum", checkpoint_checksum(file)}};
  file.write(out);
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  const std::string bytes = layout::read_regular_file(path);
  try {
    Safetensors file(bytes);
    if (format_of(file) > kFormatVersion) throw UsageError("");
    if (file.metadata["checksum"] == checkpoint_checksum(file)) return decode(file);
  } catch (const UsageError&) {  // also for a setting that this version lacks
    layout::fail(path, kNewer);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    layout::fail(path, kDamaged);
  }
  layout::fail(path, kDamaged);
}

Checkpoint decode_checkpoint(std::string_view bytes) { return decode(Safetensors(bytes)); }

std::string checkpoint_id(const std::filesystem::path& file) {
  std::string start(256, '\0');  // the metadata comes first, with the checksum of all the rest
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(kFormat) == std::string::npos ? "" : layout::checksum(start);
}

}  // namespace hyperclr
