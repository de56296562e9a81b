#include "include/hyperclr/forget.h"

#include "model/run/forget.h"

namespace hyperclr {

int64_t forget(const std::filesystem::path& folder, const std::vector<std::string>& users,
               const Monitor& monitor) {
  return forget_users(folder, users, monitor.note);
}

}  // namespace hyperclr
