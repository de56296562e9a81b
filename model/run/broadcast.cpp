#include "model/run/broadcast.h"

#include <sstream>

namespace hyperclr {
namespace {

void broadcast(Ranks& ranks, std::vector<std::string>& ids) {
  std::string joined;
  std::vector<size_t> ends;
  ends.reserve(ids.size());
  for (const std::string& id : ids) ends.push_back(joined.append(id).size());
  ranks.broadcast(joined);
  ranks.broadcast(ends);
  if (ranks.leads()) return;
  for (size_t begin = 0; const size_t end : ends) {
    ids.emplace_back(joined, begin, end - begin);
    begin = end;
  }
}

}  // namespace

void broadcast(Ranks& ranks, Dataset& data) {
  if (ranks.size() == 1) return;
  auto& [log, split] = data;
  broadcast(ranks, log.user_ids);
  broadcast(ranks, log.item_ids);
  ranks.broadcast(log.histories.offsets);
  Events::for_each_column([&](const char* /*name*/, auto& column) { ranks.broadcast(column); },
                          log.histories);
  std::string record = encode_split(split.record);
  ranks.broadcast(record);
  if (!ranks.leads()) split = make_split(log.histories, decode_split(record));
}

void broadcast(Ranks& ranks, JobRecord& job, TrainingState& state) {
  if (ranks.size() == 1) return;
  std::ostringstream out;
  out.exceptions(std::ios::badbit);
  if (ranks.leads()) write_checkpoint(out, job, state);
  std::string bytes = std::move(out).str();
  ranks.broadcast(bytes);
  if (ranks.leads()) return;
  Checkpoint checkpoint = decode_checkpoint(bytes);
  job = std::move(checkpoint.job);
  state = std::move(checkpoint.state);
}

}  // namespace hyperclr
