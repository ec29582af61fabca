#include "base/child.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "base/file.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr size_t kMaxOutputBytes = 16 << 20;

std::string Marker(std::string_view key) { return Concat("\nnccl-vault ", key, ": "); }

Error ChildError(std::string problem) { return {ErrorKind::kSystem, std::move(problem)}; }

[[noreturn]] void BecomeChild(const std::function<void()>& body, int output) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);  // A core dump would hold the credential.
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  body();
  fflush(nullptr);
  _exit(0);
}

}  // namespace

Result<std::string> RunInChild(const std::function<void()>& body, Duration limit) {
  // If a launcher left it ignored, there would be no status to wait for. `exec` must pass it on.
  struct ChildSignal {
    sighandler_t launchers = signal(SIGCHLD, SIG_DFL);
    ~ChildSignal() { signal(SIGCHLD, launchers); }
  } const while_waiting;
  const FileDescriptor output(memfd_create("output", MFD_CLOEXEC));
  int ends[2] = {-1, -1};  // Nothing is written to this pipe. It closes when the child ends.
  const pid_t child = output.valid() && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) return ChildError("could not be tried: " + LastSystemError().message);
  if (child == 0) BecomeChild(body, output.get());

  close(ends[1]);
  const FileDescriptor life(ends[0]);
  pollfd end{life.get(), POLLIN, 0};
  const auto milliseconds = std::min<int64_t>(limit / std::chrono::milliseconds(1), INT32_MAX);
  if (poll(&end, 1, static_cast<int>(milliseconds)) == 0) {
    kill(child, SIGKILL);
    return ChildError("hung for " + FormatDuration(limit));
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return ChildError(Concat("crashed with signal ", WTERMSIG(status)));
  if (status != 0) return ChildError(Concat("ended its process with status ", WEXITSTATUS(status)));
  lseek(output.get(), 0, SEEK_SET);
  const Result<WipedText> printed = ReadToEnd(output.get(), kMaxOutputBytes);
  if (!printed.ok()) return ChildError("gave no usable log: " + printed.error().message);
  return std::string(printed->view());
}

void TellParent(std::string_view key, std::string_view text) {
  static_cast<void>(WriteAll(STDOUT_FILENO, Concat(Marker(key), text, "\n")));
}

std::string ToldAs(std::string_view key, std::string_view output) {
  return std::string(RestOfLineAfter(Marker(key), output));
}

}  // namespace env_vault
