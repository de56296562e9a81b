// Logs and splits, spelled in a line.
#pragma once

#include <fmt/format.h>

#include "model/data/dataset.h"
#include "tests/model/program_fixture.h"

namespace hyperclr::model_tests {

class DatasetFixture : public FolderFixture {
 protected:
  // "ann a1 b2; bob c3" has a user, then events: an item's letter and, if any has one, a time.
  std::filesystem::path csv(const std::string& spelled) {
    const bool timed = spelled.find_first_of("0123456789") != std::string::npos;
    std::string text = timed ? "user_id,item_id,timestamp\n" : "user_id,item_id\n";
    for (const std::string& history : split(spelled, ';')) {
      std::istringstream words(history);
      std::string user;
      words >> user;
      for (std::string event; words >> event;) {
        text += fmt::format("{},{}{}{}\n", user, event[0], timed ? "," : "", event.substr(1));
      }
    }
    return write(text, fmt::format("log{}.csv", files_++));
  }

  Dataset read(const std::filesystem::path& file, const SplitOptions& splitting = {},
               const EarlierRun* earlier = nullptr) {
    notes.clear();
    const auto note = [this](std::string_view text) { notes.append(text).append("\n"); };
    return read_dataset(file, reading, splitting, note, earlier);
  }

  // Each user's items. A validation target is followed by ?, a test target by !, a cold target by *
  // as well, and any other event that does not train by a dot.
  static std::string spell(const Dataset& data) {
    const Histories& log = data.log.histories;
    std::vector<std::string> marks;
    marks.reserve(log.items.size());
    for (const Role role : data.split.record.roles) {
      marks.emplace_back(role == Role::training ? "" : ".");
    }
    for (const Query& query : data.split.valid) marks[query.target()] = query.cold ? "?*" : "?";
    for (const Query& query : data.split.test) marks[query.target()] = query.cold ? "!*" : "!";
    std::string text;
    for (int32_t user = 0; user < log.users(); ++user) {
      text += (user > 0 ? "; " : "") + data.log.user_ids[user];
      for (int64_t event = log.offsets[user]; event < log.offsets[user + 1]; ++event) {
        text += " " + data.log.item_ids[log.items[event]] + marks[event];
      }
    }
    return text;
  }

  // The split, spelled, or the message of the failure.
  std::string outcome(const std::filesystem::path& file, const SplitOptions& splitting = {},
                      const EarlierRun* earlier = nullptr) {
    try {
      return spell(read(file, splitting, earlier));
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }

  ReadOptions reading;
  std::string notes;

 private:
  int files_ = 0;
};

}  // namespace hyperclr::model_tests
