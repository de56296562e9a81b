// Loading and saving a model, and what it tells of itself.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/options.h"
#include "api/parts.h"
#include "kernels/cpu/thread_pool.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/lists.h"
#include "model/run/layout.h"
#include "model/run/writer.h"
#include "model/train/device_choice.h"

namespace hyperclr {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

double Report::at(std::string_view path) const {
  try {
    return Json::parse(json).at(Json::json_pointer(fmt::format("/{}", path))).get<double>();
  } catch (const Json::exception&) {
    throw UsageError(fmt::format("the report has no number {}; see its json", excerpt(path)));
  }
}

TrainedModel::Parts::Parts(fs::path from, LoadOptions given, const Note& note, const Parts* before)
    : path(std::move(from)), options(std::move(given)) {
  check(options.hardware);
  Run loaded = load_run(path);
  const auto read_list = [&](const fs::path& file) {
    auto ids = read_id_list(
        file, {.item_ids = loaded.log.item_ids,
               .encoding = options.encoding,
               .refuse_blank = before != nullptr && !before->empty_files.contains(file)});
    if (std::error_code no_size; ids.empty() && fs::file_size(file, no_size) == 0)
      empty_files.insert(file);
    return ids;
  };
  AllowedItems allowed = options.stock;
  if (options.candidates_file) allowed.candidates = read_list(*options.candidates_file);
  if (options.exclude_file) allowed.exclude = read_list(*options.exclude_file);

  folder = fs::canonical(path);  // a link may move on
  const auto open = [this, settings = loaded.model.settings] {
    const Hardware& hardware = options.hardware;
    auto device = open_device(hardware.device, hardware.threads, [](std::string_view) {});
    check_against_cpu(*device, settings);
    if (device->is_gpu()) on_gpu = true;
    return device;
  };
  const cpu::OneThread alone;
  recommender = std::make_unique<Recommender>(std::move(loaded), open, allowed, note);
  if (allowed.candidates) unknown_candidates = recommender->unknown_among(*allowed.candidates);
}

RunFiles TrainedModel::Parts::reports() const {
  return kept_reports ? *kept_reports : read_reports(folder, run());
}

std::unique_lock<std::mutex> TrainedModel::Parts::take_turn() const {
  return on_gpu ? std::unique_lock(gpu) : std::unique_lock<std::mutex>();
}

TrainedModel load(const fs::path& folder, const LoadOptions& options, const Monitor& monitor) {
  return TrainedModel(std::make_shared<TrainedModel::Parts>(folder, options, monitor.note));
}

TrainedModel TrainedModel::reloaded(const Monitor& monitor) const {
  return TrainedModel(
      std::make_shared<Parts>(parts_->path, parts_->options, monitor.note, parts_.get()));
}

void TrainedModel::save(const fs::path& folder, bool overwrite, bool force) const {
  RunFiles reports = parts_->reports();
  const RunWriter writer(folder);
  if (!overwrite && (writer.holds_run() || writer.holds_checkpoint())) {
    layout::fail(folder, phrase("it holds a run; add `overwrite=true`, or choose another folder"));
  }
  if (!force) writer.refuse_far_smaller(parts_->run().log.histories.size());
  writer.save(parts_->run(), std::move(reports));
}

Report TrainedModel::metrics() const {
  RunFiles reports = parts_->reports();
  if (!reports.contains(layout::kMetrics)) {
    throw std::runtime_error("the run broke off before it was scored; train again");
  }
  return {std::move(reports[layout::kMetrics])};
}

const std::vector<std::string>& TrainedModel::user_ids() const {
  return parts_->run().log.user_ids;
}

const std::vector<std::string>& TrainedModel::item_ids() const {
  return parts_->run().log.item_ids;
}

const std::vector<std::string>& TrainedModel::titles() const {
  return parts_->run().catalog.titles;
}

const std::vector<std::string>& TrainedModel::unknown_candidates() const {
  return parts_->unknown_candidates;
}

const fs::path& TrainedModel::folder() const { return parts_->folder; }

Embeddings TrainedModel::item_embeddings() const {
  const Model::Table& vectors = parts_->recommender->vectors();
  const auto width = static_cast<size_t>(vectors.width);
  return {std::span(vectors.values).first(item_ids().size() * width), width};
}

IdTypes TrainedModel::id_types() const { return id_types_of(parts_->run().log.reading); }

std::string TrainedModel::settings_json() const {
  return hyperclr::settings_json(parts_->run().model.settings).dump();
}

}  // namespace hyperclr
