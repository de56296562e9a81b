// What a trainer was asked to do, and with which events. --resume holds it to both.
#pragma once

#include <stdexcept>

#include "model/data/dataset.h"
#include "model/settings/settings.h"

namespace hyperclr {

// All but the log's files, the folder and the device.
struct Request {
  Settings settings;  // as given, so some are still automatic
  bool refit = true;
  ReadOptions reading;
  SplitOptions splitting;
  std::filesystem::path items;      // the table of items, if any
  std::filesystem::path init_from;  // the run to start from, if any
};

// Tells the events of one run from those of another, however their files spell them.
struct Fingerprint {
  int64_t users = 0;
  int64_t items = 0;
  int64_t events = 0;
  std::string log;
  std::string split;
};

Fingerprint fingerprint(const Log& log, const SplitRecord& split);

// As a run stores them: without the ids that --drop-user named.
nlohmann::ordered_json reading_json(ReadOptions reading);
// Those users and the forgotten ones, as salted hashes. Reading adds any ids that `filters` hold,
// as those of a run before format 4 do.
nlohmann::ordered_json forgotten_json(const Filters& filters);
void read_forgotten(const nlohmann::ordered_json& json, Filters& filters);

// Paths are stored in full, so that they hold from any working directory.
void to_json(nlohmann::ordered_json& json, const Request& request);
void from_json(const nlohmann::ordered_json& json, Request& request);
void to_json(nlohmann::ordered_json& json, const Fingerprint& print);
void from_json(const nlohmann::ordered_json& json, Fingerprint& print);

// The run to resume is not the one that was asked for. The message says what differs.
struct Changed : std::runtime_error {
  explicit Changed(std::string_view what);
};

// Takes the settings that say how a device computes, not what. They may change with the device.
Settings with_device_settings(Settings settings, const Settings& from);

// These throw Changed. A setting may also be given as what its `auto` became, in `chosen`.
void expect_same_settings(const Request& before, const Settings& chosen, const Request& now);
void expect_same_events(const Fingerprint& before, const Fingerprint& now);

}  // namespace hyperclr
