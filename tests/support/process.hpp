#pragma once

#include <support/catch.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

namespace test {

/// A shell line that runs beside the test.
class process {
 public:
  explicit process(const std::string& line) : id_(fork()) {
    if (id_ == 0) {
      // Where the tests run as a background job, they ignore it.
      std::signal(SIGINT, SIG_DFL);
      execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
      _exit(127);
    }
    REQUIRE(id_ > 0);
  }
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process() { end_with(SIGKILL); }

  /// Waits until the condition holds, and returns false if the process ends without it.
  template <class Condition>
  bool reaches(Condition condition) {
    while (!ended_ && !condition()) {
      ended_ = waitpid(id_, &status_, WNOHANG) == id_;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return condition();
  }

  /// Sends the signal, or none if it is 0, waits, and returns whether the process died of it.
  bool end_with(int signal) {
    if (!ended_) {
      kill(id_, signal);
      ended_ = waitpid(id_, &status_, 0) == id_;
    }
    return WIFSIGNALED(status_) && WTERMSIG(status_) == signal;
  }

 private:
  pid_t id_;
  int status_ = 0;
  bool ended_ = false;
};

}  // namespace test
