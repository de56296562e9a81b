#include "apps/cli/command.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <new>

#include "api/programs/processes.h"
#include "apps/cli/spelling.h"
#include "include/hyperclr/errors.h"
#include "include/hyperclr/messages.h"

namespace hyperclr {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;
constexpr std::string_view kLostOutput =
    "cannot write to standard output; check where it leads, and the space there";

bool output_is_lost() {
  std::cout.flush();
  return std::fflush(stdout) != 0 || std::ferror(stdout) != 0 || !std::cout;
}

}  // namespace

int run_command(CLI::App& app, int argc, char** argv, const std::function<void()>& body,
                bool uses_all_processes) {
  claim_cores();
  spell_options_with(spell_as_flag);
  if (!is_first_process() && !uses_all_processes) return 0;
  const auto report = [&](int status, std::string_view message) {
    std::cerr << app.get_name() << ": " << escaped(message) << '\n';
    return status;
  };
  // A launcher ends the job when any process fails, which could be before the first has said why.
  const auto fail = [&](int status, std::string_view message) {
    return is_first_process() ? report(status, message) : 0;
  };
#ifdef M_MMAP_THRESHOLD
  // By default glibc raises this as large blocks are freed, and then keeps their memory.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes then fails a write, as a full disk does
  try {
    app.set_version_flag("--version", "HyperCLR " HYPERCLR_VERSION);
    app.parse(argc, argv);
    if (process_count() > 1 && !uses_all_processes) {
      print_note(fmt::format(
          "{} runs in only the first of the {} processes; with HYPERCLR_ALONE=1, it runs in each",
          app.get_name(), process_count()));
    }
    body();
  } catch (const CLI::Success& help) {
    if (is_first_process()) app.exit(help);
  } catch (const FailedAlone& error) {
    return report(kFailure, error.what());
  } catch (const CLI::ParseError& error) {
    return fail(kWrongCall, fmt::format("{}; see --help", error.what()));
  } catch (const UsageError& error) {
    return fail(kWrongCall, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kFailure, "out of memory; use a smaller log or model, or a larger machine");
  } catch (const std::exception& error) {
    return fail(kFailure, output_is_lost() ? kLostOutput : error.what());
  }
  return output_is_lost() ? fail(kFailure, kLostOutput) : 0;
}

void print_note(std::string_view note) {
  if (is_first_process()) std::cerr << escaped(note) << '\n';
}

}  // namespace hyperclr
