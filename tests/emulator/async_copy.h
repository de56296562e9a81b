#pragma once

namespace hyperclr::emulator {

// Faults if the block that has just ended left a cp.async that it never waited for.
void require_no_copy_in_flight();

}  // namespace hyperclr::emulator
