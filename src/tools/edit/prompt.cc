#include "tools/edit/prompt.h"

#include <poll.h>

#include <csignal>

#include "base/file.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr int kEndingSignals[] = {SIGINT, SIGTERM, SIGHUP};

volatile sig_atomic_t was_signalled = 0;

// The signals are let through only inside ppoll, so that none can slip in just before the wait.
std::optional<std::string> ReadAnswer(int terminal) {
  sigset_t ending;
  sigset_t before;
  sigemptyset(&ending);
  for (const int number : kEndingSignals) sigaddset(&ending, number);
  sigprocmask(SIG_BLOCK, &ending, &before);
  std::string line;
  pollfd input{terminal, POLLIN, 0};
  char byte = 0;
  while (byte != '\n' && was_signalled == 0 && ppoll(&input, 1, nullptr, &before) == 1 &&
         read(terminal, &byte, 1) == 1)
    line += byte;
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return byte == '\n' && was_signalled == 0 ? std::optional(line) : std::nullopt;
}

}  // namespace

void PutOffSignals() {
  for (const int number : kEndingSignals) signal(number, [](int) { was_signalled = 1; });
}

Status Confirm(std::string_view question, bool stdin_is_spent) {
  const FileDescriptor terminal(stdin_is_spent ? open("/dev/tty", O_RDONLY | O_CLOEXEC)
                                               : dup(STDIN_FILENO));
  if (isatty(terminal.get()) == 0 || isatty(STDERR_FILENO) == 0)
    return Error{ErrorKind::kSystem, "there is no terminal to ask on; give --yes"};
  RETURN_IF_ERROR(WriteAll(STDERR_FILENO, Concat(question, " [y/N] ")));
  const std::optional<std::string> answer = ReadAnswer(terminal.get());
  if (!answer) {
    static_cast<void>(WriteAll(STDERR_FILENO, "\n"));
    return Error{ErrorKind::kRefused, "the question was not answered"};
  }
  const std::string word = ToLower(Trim(*answer));
  return word == "y" || word == "yes" ? Ok() : Error{ErrorKind::kRefused, "the answer was not yes"};
}

}  // namespace env_vault
