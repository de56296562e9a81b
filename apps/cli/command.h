// What every program does around its own work.
#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <string_view>

namespace hyperclr {

// Adds --version, parses the arguments and runs the body. A failure prints one message on standard
// error. Returns the exit status: 0, 2 for a wrong call, or 1 for any other failure.
// Of the processes that mpirun or srun starts, the first alone reports. The others do nothing,
// unless the program `uses_all_processes`.
int run_command(CLI::App& app, int argc, char** argv, const std::function<void()>& body,
                bool uses_all_processes = false);

// The whole of a program whose Command has add_to(CLI::App&) and run().
template <class Command>
int run_program(const char* name, const char* purpose, int argc, char** argv) {
  CLI::App app(purpose, name);
  Command command;
  command.add_to(app);
  return run_command(app, argc, argv, [&] { command.run(); }, requires { command.group; });
}

// Prints a line on standard error, where notes and progress belong.
void print_note(std::string_view note);

}  // namespace hyperclr
