#include "model/run/broadcast.h"

#include <sstream>

namespace hyperclr {
namespace {

void broadcast(Processes& processes, std::vector<std::string>& ids) {
  std::string joined;
  std::vector<size_t> ends;
  ends.reserve(ids.size());
  for (const std::string& id : ids) ends.push_back(joined.append(id).size());
  processes.broadcast(joined);
  processes.broadcast(ends);
  if (processes.leads()) return;
  for (size_t begin = 0; const size_t end : ends) {
    ids.emplace_back(joined, begin, end - begin);
    begin = end;
  }
}

}  // namespace

void broadcast(Processes& processes, Dataset& data) {
  if (processes.size() == 1) return;
  auto& [log, split] = data;
  broadcast(processes, log.user_ids);
  broadcast(processes, log.item_ids);
  broadcast(processes, log.reading.precedent.event_types);
  processes.broadcast(log.histories.offsets);
  Events::for_each_column([&](const char* /*name*/, auto& column) { processes.broadcast(column); },
                          log.histories);
  std::string record = encode_split(split.record);
  processes.broadcast(record);
  if (!processes.leads()) split = make_split(log.histories, decode_split(record));
}

void broadcast(Processes& processes, JobRecord& job, TrainingState& state) {
  if (processes.size() == 1) return;
  std::ostringstream out;
  out.exceptions(std::ios::badbit);
  if (processes.leads()) write_checkpoint(out, job, state);
  std::string bytes = std::move(out).str();
  processes.broadcast(bytes);
  if (processes.leads()) return;
  Checkpoint checkpoint = decode_checkpoint(bytes);
  job = std::move(checkpoint.job);
  state = std::move(checkpoint.state);
}

}  // namespace hyperclr
