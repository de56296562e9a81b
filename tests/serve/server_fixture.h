// Runs hyperclr_serve as a process, on a free port of 127.0.0.1.
#pragma once

#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/serve/client.h"
#include "tests/serve/trained_fixture.h"

namespace hyperclr::serve_tests {

class Server : public TrainedFixture {
 protected:
  void TearDown() override {
    if (process > 0) {
      kill(process, SIGTERM);
      EXPECT_EQ(exit_status(), 0);
    }
    TrainedFixture::TearDown();
  }

  void start(const std::string& arguments = "run",
             const std::string& program = "'" HYPERCLR_PROGRAMS "/hyperclr_serve'") {
    const std::string command = "cd '" + folder.string() + "' && exec " + program +
                                " --port 0 --threads 2 2>notes " + arguments;
    process = fork();
    if (process == 0) _exit(execl("/bin/sh", "sh", "-c", command.c_str(), nullptr));
    port = std::stoi(await_note("Listening on http://127.0.0.1:"));
  }

  // What follows the next note that has this text.
  std::string await_note(const std::string& text) {
    for (int tries = 0; tries < 6000; ++tries) {
      const std::string notes = contents(folder / "notes");
      if (const size_t at = notes.find(text, notes_read); at != std::string::npos) {
        notes_read = at + text.size();
        return notes.substr(notes_read);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    throw std::runtime_error("no note '" + text + "' in: " + contents(folder / "notes"));
  }

  int exit_status() {
    int status = -1;
    waitpid(std::exchange(process, 0), &status, 0);
    return status;
  }

  Reply ask(const std::string& request) const { return Client(port).ask(request); }

  Json posted(const std::string& body, const std::string& path = "/recommend") const {
    const Reply reply = ask(post(path, body));
    EXPECT_EQ(reply.status, 200) << reply.body;
    return Json::parse(reply.body);
  }

  void expect_error(const std::string& request, int status, const std::string& cause) const {
    const Reply reply = ask(request);
    EXPECT_EQ(reply.status, status) << request.substr(0, 200);
    EXPECT_THAT(Json::parse(reply.body).at("error").get<std::string>(), HasSubstr(cause));
  }

  pid_t process = 0;
  uint16_t port = 0;
  size_t notes_read = 0;
};

}  // namespace hyperclr::serve_tests
