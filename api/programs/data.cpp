#include "api/programs/data.h"

#include <fmt/format.h>

#include <array>
#include <list>

#include "api/options.h"
#include "api/programs/stats_text.h"
#include "model/base/files.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/dataset.h"
#include "model/data/read/read.h"
#include "model/data/read/synth.h"
#include "model/data/read/write.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

constexpr std::array kParts{std::pair{Role::training, "train.csv"},
                            std::pair{Role::valid, "valid.csv"}, std::pair{Role::test, "test.csv"}};

void check_is_free(const fs::path& file) {
  if (!fs::is_regular_file(file)) return;
  throw std::runtime_error(
      phrase("{} exists; add `overwrite=true`, or choose another `out`", escaped(file.string())));
}

// The events of one role, as a log. Users who have none keep an empty history.
Log part_of(const Dataset& data, Role role) {
  Log part{.user_ids = data.log.user_ids, .item_ids = data.log.item_ids};
  part.reading = data.log.reading;
  part.histories = data.log.histories.select(
      [&](int32_t /*user*/, int64_t event) { return data.split.record.roles[event] == role; });
  return part;
}

}  // namespace

void print_stats(const LogSource& log, const LogOptions& options, std::ostream& out,
                 const Note& note) {
  write_stats(read_log(log, over_remembered(options), note), out);
}

void print_sequences(const LogSource& log, const LogOptions& options, std::ostream& out,
                     const Note& note) {
  write_sequences(read_log(log, over_remembered(options), note), out);
}

void write_split(const LogSource& log, const TrainOptions& options, const Note& note) {
  Request request;
  amend_inputs(request, options);
  for (const auto& [role, name] : kParts) {
    if (!options.overwrite) check_is_free(options.out / name);
  }
  const Dataset data = read_dataset(log, request.reading, request.splitting, note);

  const OutputFolder made(options.out);
  std::list<StagedFile> files;
  for (const auto& part : kParts) {
    files.emplace_back(options.out / part.second,
                       [&](std::ostream& file) { write_csv(part_of(data, part.first), file); });
  }
  for (StagedFile& file : files) file.commit();
}

void write_generated(const GeneratedLog& wanted, const Note& note) {
  if (!wanted.overwrite) check_is_free(wanted.out);
  const Log log = synthesize(
      {.users = wanted.users, .items = wanted.items, .events = wanted.events, .seed = wanted.seed});
  save_csv(log, wanted.out);
  note(fmt::format("Wrote {} events of {} users and {} items to {}.", log.histories.size(),
                   log.user_ids.size(), log.item_ids.size(), escaped(wanted.out.string())));
}

}  // namespace hyperclr
