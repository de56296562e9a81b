// Serves recommendations from a run folder over HTTP.
#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>

#include "api/programs/processes.h"
#include "apps/cli/command.h"
#include "apps/cli/list_options.h"
#include "apps/http/service.h"
#include "include/hyperclr/hyperclr.h"

namespace hyperclr {
namespace {

// Threads that start later inherit this, so the signals wait until the main thread takes them.
sigset_t hold_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // the reader of the notes may go away
  return signals;
}

// Each connection is an open file, and the usual soft limit is 1,024.
void raise_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

struct ServeCommand {
  std::string folder;
  std::string host = "127.0.0.1";
  uint16_t port = 8080;
  int threads = 0;
  std::string token_file;
  const CLI::Option* token_option = nullptr;
  LoadOptions loading;

  void add_to(CLI::App& app) {
    app.add_option("RUN", folder, "A folder that hyperclr_train wrote, or a link to one")
        ->required();
    app.add_option("--host", host, "The address to listen on")->capture_default_str();
    app.add_option("--port", port, "0 takes a free one")->capture_default_str();
    app.add_option("--threads", threads, "All permitted cores by default")
        ->check(CLI::Range(1, Hardware::kMostThreads));
    token_option = app.add_option("--token-file", token_file, "Requests must bear this token")
                       ->type_name("FILE");
    add_list_files(app, loading);
    app.add_option("--encoding", loading.encoding, "Of lists that are not UTF-8, such as cp1252")
        ->type_name("NAME");
    app.footer(
        "SIGHUP reloads the run and the lists. SIGTERM stops after the requests in flight.\n\n"
        "Example:\n  hyperclr_serve runs/shop &\n"
        R"(  curl localhost:8080/recommend -d '{"history": ["mug", "kettle"], "k": 5}')");
  }

  // A pipe would be empty at the first reload, and its items would quietly come back.
  void check_list_files() const {
    for (const auto& path : {loading.candidates_file, loading.exclude_file}) {
      if (path && (*path == "-" || std::filesystem::is_other(*path))) {
        throw UsageError(fmt::format("{} cannot be read again at a reload; name a plain file",
                                     excerpt(path->string())));
      }
    }
  }

  void run() const {
    const sigset_t signals = hold_signals();
    raise_file_limit();
    const Access access{*token_option ? read_token(token_file) : "", is_loopback(host)};
    check_list_files();
    Service service(folder, loading, access, print_note);
    const int workers = threads > 0 ? threads : default_threads();
    const HttpServer server(host, port, workers, service);
    if (!access.loopback && access.token.empty()) {
      print_note("Anyone who can reach this address may ask; --token-file restricts that.");
    }
    print_note(fmt::format("Listening on {} ({}, up to {} connections)", server.url(),
                           counted(workers, "thread"), server.most_connections()));

    for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) {
      try {
        service.reload();
      } catch (const std::exception& error) {
        print_note(fmt::format("Kept the old run and lists: {}", error.what()));
      }
    }
    print_note("Stopping");
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::ServeCommand>(
      "hyperclr_serve", "Serves recommendations over HTTP.", argc, argv);
}
