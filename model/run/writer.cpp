#include "model/run/writer.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <ostream>

#include "model/base/files.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/run/layout.h"
#include "model/run/migrations.h"
#include "model/run/model_file.h"

namespace hyperclr {

namespace fs = std::filesystem;
using namespace layout;

RunWriter::Lock::Lock(const fs::path& folder)
    : made_(std::in_place, folder),
      descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  // Some network file systems cannot lock a folder, which is no reason to refuse them.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    fail(folder,
         phrase("another trainer is using this folder; wait for it, or choose another `out`"));
  }
}

RunWriter::Lock::~Lock() {
  made_.reset();  // while the lock still keeps others out
  close(descriptor_);
}

RunWriter::RunWriter(fs::path folder) : folder_(std::move(folder)), lock_(folder_) {
  check_contents();
  finish_replacing();
}

bool RunWriter::holds_run() const { return !read_config(folder_).is_null(); }

bool RunWriter::holds_checkpoint() const { return fs::exists(folder_ / kCheckpoint); }

// Other programs also write a config.json or a checkpoint.safetensors, so names prove nothing.
void RunWriter::check_contents() const {
  const auto config = read_config(folder_);
  const bool run = !config.is_null();
  // Beside a run that has no report, a file of that name is somebody's own.
  const bool lacks_report = is_intact(config) && !config.at("files").contains(kReport);
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    const bool is_staged = file.extension() == StagedFile::kSuffix;
    const std::string name = is_staged ? file.stem() : file.filename();
    const bool known = name == kCheckpoint || name == kConfig || std::ranges::count(kListed, name);
    if (!known || (lacks_report && file.filename() == kReport)) {
      fail(folder_,
           phrase("it holds {}, which is no part of a run; move it, or choose another `out`",
                  excerpt(file.filename().string())));
    }
    if (is_staged || (name == kCheckpoint ? !checkpoint_id(file).empty() : run)) continue;
    fail(name != kCheckpoint && fs::exists(folder_ / kConfig) ? folder_ / kConfig : file,
         phrase("it is damaged, or no part of a run; restore it, or choose another `out`"));
  }
}

void RunWriter::refuse_far_smaller(int64_t events) const {
  int64_t held = 0;
  try {
    held = decode_histories(read_run_file(folder_, kHistories)).size();
  } catch (const std::runtime_error&) {
    return;  // there is no run, or it is damaged
  }
  if (10 * events >= held) return;
  fail(folder_, phrase("its run has {} events, and the new one has only {}, under a tenth as "
                       "many; check that the log is whole, or add `force=true`",
                       held, events));
}

Checkpoint RunWriter::read_checkpoint() const {
  return hyperclr::read_checkpoint(folder_ / kCheckpoint);
}

void RunWriter::save_checkpoint(const JobRecord& job, const TrainingState& state) const {
  StagedFile(folder_ / kCheckpoint, [&](std::ostream& out) {
    write_checkpoint(out, job, state);
  }).commit();
  flush_folder(folder_);
}

void RunWriter::discard_checkpoint() const {
  std::error_code ignored;  // a checkpoint that stays does no harm
  fs::remove(folder_ / kCheckpoint, ignored);
}

void RunWriter::save(const Run& run, RunFiles reports) const {
  const FileWriters files =
      encode_run(run, std::move(reports), checkpoint_id(folder_ / kCheckpoint));
  std::list<StagedFile> listed;
  for (const char* name : kListed) {
    if (files.contains(name)) listed.emplace_back(folder_ / name, files.at(name));
  }
  flush_folder(folder_);
  // This one rename turns the old run into the new one: readers also look under the staged names.
  StagedFile(folder_ / kConfig, files.at(kConfig)).commit();
  for (StagedFile& file : listed) file.keep();
  flush_folder(folder_);
  finish_replacing();
}

// Puts the config's files in place, and clears away all that it supersedes.
void RunWriter::finish_replacing() const {
  const auto config = read_config(folder_);
  if (!is_intact(config) || config.at("format_version") > kFormatVersion) return;
  for (const char* name : kListed) {
    const fs::path file = folder_ / name;
    if (fs::is_regular_file(staged(file))) {
      if (is_listed(config, name, checksum_of_file(staged(file)))) fs::rename(staged(file), file);
      fs::remove(staged(file));
    }
    if (!config.at("files").contains(name)) fs::remove(file);
  }
  for (const char* name : {kConfig, kCheckpoint}) fs::remove(staged(folder_ / name));
  if (config.value("checkpoint", "") == checkpoint_id(folder_ / kCheckpoint)) discard_checkpoint();
}

}  // namespace hyperclr
