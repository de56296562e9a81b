// What every program does around its own work.
#pragma once

#include <functional>
#include <string_view>

namespace CLI {
class App;
}

namespace hyperclr {

// Adds --version, parses the arguments and runs the body. A failure prints one message on standard
// error. Returns the exit status: 0, 2 for a wrong call, or 1 for any other failure.
int run_command(CLI::App& app, int argc, char** argv, const std::function<void()>& body);

// Prints a line on standard error, where notes and progress belong.
void print_note(std::string_view note);

}  // namespace hyperclr
