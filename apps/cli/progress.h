#pragma once

#include "include/hyperclr/monitor.h"

namespace hyperclr {

// Shows a training on standard error. Once it has begun, Ctrl-C and SIGTERM stop it in good order.
Monitor terminal_monitor();

}  // namespace hyperclr
