#include "api/options.h"
#include "model/io/stop.h"

namespace hyperclr {

Sequences read_sequences(const LogSource& log, const LogOptions& options, const Monitor& monitor) {
  const StopScope stoppable(monitor.should_stop);
  Log read = read_log(log, over_remembered(options), monitor.note);
  auto& [offsets, items, times] = read.histories;
  return {std::move(read.user_ids), std::move(read.item_ids), std::move(offsets), std::move(items),
          std::move(times)};
}

}  // namespace hyperclr
