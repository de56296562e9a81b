#include "model/run/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <ostream>

#include "model/io/files.h"
#include "model/io/text.h"
#include "model/networks/network.h"
#include "model/run/model_file.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kFormat = "hyperclr-run";
constexpr int kFormatVersion = 1;

constexpr const char* kConfig = "config.json";
constexpr const char* kModel = "model.safetensors";
constexpr const char* kHistories = "histories.safetensors";
constexpr const char* kIds = "ids.json";
constexpr const char* kEpochs = "epochs.jsonl";
constexpr const char* kMetrics = "metrics.json";
constexpr std::array<std::string_view, 6> kFiles{kConfig, kModel,  kHistories,
                                                 kIds,    kEpochs, kMetrics};

[[noreturn]] void fail(const fs::path& path, std::string_view cause) {
  throw std::runtime_error(escaped(fmt::format("{}: {}", path.string(), cause)));
}

std::string checksum(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

// A config carries the checksum of the rest of itself.
std::string own_checksum(Json config) {
  config.erase("checksum");
  return checksum(config.dump());
}

// Null if the folder has no config.json of ours.
Json read_config(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kConfig)) return {};
  const auto shallow = [](int depth, Json::parse_event_t, const Json&) { return depth <= 8; };
  Json config = Json::parse(read_file(folder / kConfig, size_t{1} << 20), shallow, false);
  return config.contains("format") && config["format"] == kFormat ? config : Json{};
}

}  // namespace

RunWriter::RunWriter(fs::path folder, bool overwrite) : folder_(std::move(folder)) {
  std::error_code error;
  created_ = fs::create_directories(folder_, error);
  if (!error && access(folder_.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error)
    fail(folder_,
         fmt::format("cannot write a run there: {}; choose another --out", error.message()));
  check_contents(overwrite);
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Some network file systems cannot lock a folder, which is no reason to refuse them.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    fail(folder_, "another trainer is using this folder; choose another --out");
  }
}

RunWriter::~RunWriter() {
  if (created_) rmdir(folder_.c_str());  // only if it is still empty
  close(lock_);
}

void RunWriter::check_contents(bool overwrite) const {
  const bool holds_run = !read_config(folder_).is_null();
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    const bool staged = file.extension() == StagedFile::kSuffix;
    const std::string name = staged ? file.stem() : file.filename();
    if (std::ranges::count(kFiles, name) == 0 || !(staged || holds_run)) {
      fail(folder_, fmt::format("it holds {}, which is no part of a run; choose another --out",
                                excerpt(file.filename().string())));
    }
  }
  if (holds_run && !overwrite)
    fail(folder_, "it holds a run; add --overwrite, or choose another --out");
}

void RunWriter::save(const Log& log, const Outcome& outcome, const RunFacts& facts) const {
  Json config{{"format", kFormat},
              {"format_version", kFormatVersion},
              {"build", {{"version", HYPERCLR_VERSION}, {"compiler", HYPERCLR_COMPILER}}},
              {"model", kModelName},
              {"settings", settings_json(outcome.model.settings)},
              {"ties", log.ties_shuffled ? "shuffle" : "file"},
              {"refitted", outcome.refitted}};
  std::list<StagedFile> files;
  const auto stage = [&](const char* name, const std::string& bytes) {
    files.emplace_front(folder_ / name, [&](std::ostream& out) { out << bytes; });
    return checksum(bytes);
  };
  const auto add = [&](const char* name, const std::string& bytes) {
    config["files"][name] = stage(name, bytes);
  };
  add(kModel, encode_model(outcome.model));
  add(kHistories, encode_histories(log.histories));
  add(kIds, Json{{"users", log.user_ids}, {"items", log.item_ids}}.dump() + '\n');
  add(kEpochs, encode_epochs(outcome));
  if (outcome.scores) add(kMetrics, encode_metrics(log, outcome, *outcome.scores, facts));
  config["checksum"] = own_checksum(config);
  stage(kConfig, config.dump(2) + '\n');

  fs::remove(folder_ / kMetrics);  // the new run may have none
  for (StagedFile& file : files) file.commit();
}

Run load_run(const fs::path& folder) {
  const Json config = read_config(folder);
  if (config.is_null())
    fail(folder / kConfig, "it is missing or damaged; name a folder that hyperclr_train wrote");
  if (config.value("format_version", Json{}) > kFormatVersion) {
    fail(folder / kConfig, "a newer HyperCLR wrote it; upgrade this one");
  }
  if (config.value("checksum", Json{}) != own_checksum(config)) {
    fail(folder / kConfig, "it was damaged or edited; restore it, or train again");
  }
  const auto read = [&](const char* name) {
    std::string bytes = read_file(folder / name);
    if (config.at("files").at(name) != checksum(bytes)) {
      fail(folder / name, "it is damaged, or of another run; restore it, or train again");
    }
    return bytes;
  };
  Settings settings;
  apply_json(settings, config.at("settings"));
  const Json ids = Json::parse(read(kIds));
  return {.log = {ids.at("users"), ids.at("items"), decode_histories(read(kHistories)),
                  config.at("ties") == "shuffle"},
          .model = decode_model(read(kModel), settings),
          .titles = ids.value("titles", std::vector<std::string>{}),
          .refitted = config.at("refitted"),
          .id = config.at("checksum")};
}

}  // namespace hyperclr
