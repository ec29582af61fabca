#include "support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

namespace test_support {
namespace {

Env WithDefaults(Env env, const std::string& home) {
  env.emplace("HOME", home);
  env.emplace("NCCL_VAULT_CACHE_ROOT", home);
  for (const char* name : {"PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
    if (const char* value = getenv(name)) env.emplace(name, value);
  }
  return env;
}

void Redirect(int target, const std::string& path, int flags) {
  const int file = open(path.c_str(), flags);
  if (file < 0 || dup2(file, target) < 0) _exit(126);
  close(file);
}

}  // namespace

Env With(Env base, const Env& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

std::vector<std::string> Assignments(const Env& env) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : env) {
    assignments.push_back(std::string(name).append("=").append(value));
  }
  return assignments;
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Process::Process(const std::vector<std::string>& argv, const Env& env, const std::string& input) {
  const std::vector<std::string> assignments = Assignments(WithDefaults(env, home_.path()));
  const std::vector<char*> arguments = Pointers(argv);
  const std::vector<char*> variables = Pointers(assignments);
  const std::string in = home_.Write(".stdin", input);
  const std::string out = home_.Write(".stdout", "");
  const std::string err = home_.Write(".stderr", "");

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGPIPE, SIG_DFL);  // cpp-httplib ignores it, and children would inherit that.
  Redirect(STDIN_FILENO, in, O_RDONLY);
  Redirect(STDOUT_FILENO, out, O_WRONLY | O_APPEND);
  Redirect(STDERR_FILENO, err, O_WRONLY | O_APPEND);
  closefrom(STDERR_FILENO + 1);
  if (chdir(home_.path().c_str()) == 0) execvpe(arguments[0], arguments.data(), variables.data());
  _exit(127);
}

Process::~Process() {
  if (!Running()) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::Running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

std::string Process::Out() const { return ReadWholeFile(home_.Path(".stdout")); }
std::string Process::Err() const { return ReadWholeFile(home_.Path(".stderr")); }

Finished Process::Wait(std::chrono::seconds limit) {
  if (!WaitUntil([this] { return !Running(); }, limit)) {
    throw std::runtime_error("a child process did not end:\n" + Out() + Err());
  }
  return {*status_, Out(), Err()};
}

Finished RunProcess(const std::vector<std::string>& argv, const Env& env,
                    const std::string& input) {
  return Process(argv, env, input).Wait();
}

bool WaitUntil(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto end = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace test_support
