#include "apps/cli/command.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>

#include "engine/ranks/launch.h"
#include "include/hyperclr/errors.h"
#include "model/base/text.h"

namespace hyperclr {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;
constexpr std::string_view kLostOutput =
    "cannot write to standard output; check where it leads, and the space there";

__attribute__((constructor(101))) void claim_cores() { undo_default_binding(); }

bool output_is_lost() {
  std::cout.flush();
  return std::fflush(stdout) != 0 || std::ferror(stdout) != 0 || !std::cout;
}

}  // namespace

int run_command(CLI::App& app, int argc, char** argv, const std::function<void()>& body,
                bool has_ranks) {
  const Launch launch = launch_of_process();
  if (launch.rank > 0 && !has_ranks) return 0;
  const auto report = [&](int status, std::string_view message) {
    std::cerr << app.get_name() << ": " << escaped(message) << '\n';
    return status;
  };
  // A launcher ends the job when any rank fails, which could be before the first has said why.
  const auto fail = [&](int status, std::string_view message) {
    return launch.rank == 0 ? report(status, message) : 0;
  };
#ifdef M_MMAP_THRESHOLD
  // By default glibc raises this as large blocks are freed, and then keeps their memory.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes then fails a write, as a full disk does
  try {
    app.set_version_flag("--version", "HyperCLR " HYPERCLR_VERSION);
    app.parse(argc, argv);
    if (launch.size > 1 && !has_ranks) {
      print_note(fmt::format(
          "{} runs in only the first of the {} processes; with HYPERCLR_ALONE=1, it runs in each",
          app.get_name(), launch.size));
    }
    body();
  } catch (const CLI::Success& help) {
    if (launch.rank == 0) app.exit(help);
  } catch (const Stranded& error) {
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
  if (launch_of_process().rank == 0) std::cerr << escaped(note) << '\n';
}

}  // namespace hyperclr
