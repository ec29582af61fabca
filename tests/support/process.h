#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/temp_dir.h"

namespace test_support {

using Env = std::map<std::string, std::string>;

// `base` with `changes` laid over it.
Env With(Env base, const Env& changes);

// The two steps to the NULL-terminated array of NAME=value strings that exec and `environ` take.
std::vector<std::string> Assignments(const Env& env);
std::vector<char*> Pointers(const std::vector<std::string>& strings);

struct Finished {
  int status = 0;  // The exit code, or 128 plus the signal.
  std::string out;
  std::string err;
};

// A child process. It sees `env`, PATH, the sanitizers' options, and an empty HOME that also takes
// a launcher's files. So the user's VAULT_* and proxy variables never reach it. It starts in that
// HOME, and is killed with this object or with the thread that started it.
class Process {
 public:
  explicit Process(const std::vector<std::string>& argv, const Env& env = {},
                   const std::string& input = "");
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  const TempDir& home() const { return home_; }
  bool Running();
  void Signal(int signal);

  // What it has printed so far.
  std::string Out() const;
  std::string Err() const;

  // Throws if it is still running after `limit`.
  Finished Wait(std::chrono::seconds limit = std::chrono::seconds(90));

 private:
  TempDir home_;
  pid_t pid_;
  std::optional<int> status_;
};

Finished RunProcess(const std::vector<std::string>& argv, const Env& env = {},
                    const std::string& input = "");

// Polls until `condition` holds. False if it did not within `limit`.
[[nodiscard]] bool WaitUntil(const std::function<bool()>& condition,
                             std::chrono::seconds limit = std::chrono::seconds(60));

}  // namespace test_support
