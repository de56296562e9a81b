#include "model/run/folder.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/run/consistency.h"
#include "model/run/layout.h"
#include "model/run/migrations.h"
#include "model/run/model_file.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using namespace layout;

void check_config(const fs::path& folder, const Json& config) {
  if (config.is_null()) {
    if (!fs::exists(folder / kConfig) && fs::exists(folder / kCheckpoint)) {
      fail(folder,
           phrase("its training has not finished; wait for it, or continue it with `resume=true`"));
    }
    std::string cause;
    try {
      if (fs::is_regular_file(folder / kConfig)) parse_json(read_file(folder / kConfig));
    } catch (const std::runtime_error& error) {
      cause = " (" + escaped(error.what()) + ")";
    }
    fail(folder / kConfig,
         "it is missing or damaged" + cause + "; name a folder that hyperclr_train wrote");
  }
  if (config.value("format_version", Json{}) > kFormatVersion) {
    fail(folder / kConfig, "a newer HyperCLR wrote it; upgrade this one");
  }
  if (!is_intact(config)) {
    fail(folder / kConfig, "it was damaged or edited; restore it, or train again");
  }
}

// A new config takes its place before its files do. So a file is looked for under its staged name
// first: if it has gone from there, it has arrived.
std::string read_listed(const fs::path& folder, const Json& config, const char* name) {
  if (fs::is_regular_file(staged(folder / name))) {
    try {
      std::string bytes = read_file(staged(folder / name));
      if (is_listed(config, name, checksum(bytes))) return bytes;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it has just gone.
    }
  }
  std::string bytes = read_regular_file(folder / name);
  if (!is_listed(config, name, checksum(bytes))) {
    fail(folder / name, "it is damaged, or of another run; restore it, or train again");
  }
  return bytes;
}

// Gives the file's name to whatever is found wrong in it.
template <class Decode>
void decode_file(const fs::path& file, Decode decode) {
  try {
    decode();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    fail(file, fmt::format("it is not as hyperclr_train writes it ({}); restore it, or train again",
                           std::string_view(error.what()).substr(0, 200)));
  }
}

void decode_config(const Json& config, Run& run) {
  if (!config.at("files").is_object()) throw std::runtime_error("it lists no files");
  Settings& settings = run.model.settings;
  apply_json(settings, config.at("settings"));
  check(settings);
  if (settings.max_len < 1) throw std::runtime_error("max_len was never chosen");
  run.log.ties_shuffled = config.at("ties") == "shuffle";
  run.refitted = config.at("refitted");
  run.started_from = config.value("started_from", "");
  run.failure = escaped(config.value("failure", ""));
  run.id = config.at("checksum");
  // The format lets a run leave out each of the rest.
  run.events_erased = config.value("events_erased", int64_t{0});
  ReadOptions& reading = run.log.reading;
  reading.precedent.ties_shuffled = run.log.ties_shuffled;
  if (config.contains("reading")) reading = nlohmann::json(config["reading"]);
  Request implied{settings, run.refitted, reading, {.kind = SplitKind::last}};
  implied.reading.with_details = false;
  run.request = config.value("request", implied);
}

Run decode_run(const fs::path& folder, const Json& config) {
  check_config(folder, config);
  const auto decode = [&](const char* name, auto take) {
    std::string bytes = read_listed(folder, config, name);
    decode_file(folder / name, [&] { take(std::move(bytes)); });
  };
  Run run;
  Log& log = run.log;
  int format = 0;
  decode_file(folder / kConfig, [&] {
    format = config.at("format_version");
    decode_config(migrate_record(config, format), run);
  });
  decode(kIds, [&](std::string_view bytes) {
    const auto ids = nlohmann::json::parse(bytes);
    ids.at("users").get_to(log.user_ids);
    check_user_ids(log.user_ids);
    log.item_ids = ids.get_to(run.catalog).ids;
    read_forgotten(ids.value("forgotten", nlohmann::json{}), log.reading.filters);
    run.request.reading.filters.forgotten = log.reading.filters.forgotten;
  });
  decode(kHistories, [&](std::string_view bytes) {
    log.histories = decode_histories(bytes);
    check_histories(log);
  });
  decode(kModel, [&](std::string bytes) {
    const auto items = static_cast<int32_t>(log.item_ids.size());
    run.model = decode_model(migrate_model(std::move(bytes), format), run.model.settings,
                             {items, log.histories.users()});
    check_model(run.model, log);
  });
  if (!config["files"].contains(kSplit)) {
    run.split = split_last(log.histories).record;
  } else {
    decode(kSplit, [&](std::string_view bytes) {
      run.split = decode_split(bytes);
      check_split(run.split, log.histories);
    });
  }
  run.model.protocol = run.split.protocol;
  run.model.popularity = shares_of(run.as_earlier().learned_counts());
  return run;
}

std::function<void(std::ostream&)> writer_of(std::string bytes) {
  return [kept = std::move(bytes)](std::ostream& out) { out << kept; };
}

}  // namespace

Run load_run(const fs::path& folder) {
  for (Json config = read_config(folder);;) {
    try {
      return decode_run(folder, config);
    } catch (const std::runtime_error&) {
      // If the config has changed meanwhile, nothing is damaged: a trainer has replaced the run.
      Json newer = read_config(folder);
      if (newer == config) throw;
      config = std::move(newer);
    }
  }
}

std::string read_run_file(const fs::path& folder, const char* name) {
  const Json config = read_config(folder);
  check_config(folder, config);
  return read_listed(folder, config, name);
}

RunFiles read_reports(const fs::path& folder, const Run& run) {
  const Json config = read_config(folder);
  if (config.is_null() || config.value("checksum", "") != run.id) {
    fail(folder, "the run has gone or been replaced since it was loaded; load it again");
  }
  RunFiles files;
  for (const char* name : {kEpochs, kMetrics, kReport}) {
    if (config.at("files").contains(name)) files[name] = read_listed(folder, config, name);
  }
  return files;
}

FileWriters encode_run(const Run& run, RunFiles reports, const std::string& checkpoint) {
  nlohmann::json ids = run.catalog;
  ids["users"] = run.log.user_ids;
  const Json forgotten = forgotten_json(run.log.reading.filters);
  if (!forgotten["hashes"].empty()) ids["forgotten"] = forgotten;
  FileWriters files;
  for (auto& [name, bytes] : reports) files[name] = writer_of(std::move(bytes));
  files[kModel] = [&run](std::ostream& out) { write_model(out, run.model); };
  files[kHistories] = writer_of(encode_histories(run.log.histories));
  files[kSplit] = writer_of(encode_split(run.split));
  files[kIds] = writer_of(ids.dump() + '\n');

  Json config{{"format", kFormat},
              {"format_version", kFormatVersion},
              {"build", {{"version", HYPERCLR_VERSION}, {"compiler", HYPERCLR_COMPILER}}},
              {"model", run.model.settings.model},
              {"settings", settings_json(run.model.settings)},
              {"ties", run.log.ties_shuffled ? "shuffle" : "file"},
              {"refitted", run.refitted},
              {"reading", reading_json(run.log.reading)},
              {"request", run.request},
              {"checkpoint", checkpoint}};
  if (!run.started_from.empty()) config["started_from"] = run.started_from;
  if (run.events_erased > 0) config["events_erased"] = run.events_erased;
  if (!run.failure.empty()) config["failure"] = run.failure;
  for (const auto& [name, write] : files) config["files"][name] = checksum_of_output(write);
  config["checksum"] = own_checksum(config);
  files[kConfig] = writer_of(json_text(config, 2) + '\n');
  return files;
}

}  // namespace hyperclr
