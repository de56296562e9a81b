// Turns Ctrl-C and SIGTERM into a request to stop, so that a program can save its work first.
#pragma once

namespace hyperclr {

// From now on, the two signals are only noted.
void defer_interrupts();
bool interrupted();

// Ends the program by the signal that was noted, which tells a shell to stop its script too.
[[noreturn]] void exit_by_interrupt();

}  // namespace hyperclr
