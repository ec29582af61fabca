#include "plugin/log.h"

#include <poll.h>
#include <pthread.h>
#include <strings.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"
#include "settings/environment.h"

namespace env_vault {
namespace {

constexpr char kPrefix[] = "ENV/Plugin: ncclEnvVault ";

// NCCL formats a line, with a header of its own, into 1,024 bytes and drops the rest.
constexpr size_t kLongestLoggerLine = 850;
constexpr size_t kFullListBytes = 500;
constexpr int kLongestWaitForRoomMs = 1000;

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view other) {
    return word.size() == other.size() && strncasecmp(word.data(), other.data(), word.size()) == 0;
  });
}

std::string_view DebugLevel() { return ProcessVariable("NCCL_DEBUG"); }

bool InfoIsWanted() { return IsOneOf(DebugLevel(), {"INFO", "ABORT", "TRACE"}); }

// A list that selects no subsystem silences even a warning that carries every flag.
bool SomeSubsystemIsSelected() {
  const char* subsystems = getenv("NCCL_DEBUG_SUBSYS");
  if (subsystems == nullptr) return true;
  std::string_view list = subsystems;
  const bool inverted = list.starts_with('^');
  if (inverted) list.remove_prefix(1);
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find(','));
    if (IsOneOf(name, {"ALL"})) return !inverted;
    if (!inverted &&
        IsOneOf(name, {"INIT", "COLL", "P2P", "SHM", "NET", "GRAPH", "TUNING", "ENV", "ALLOC",
                       "CALL", "PROXY", "NVLS", "BOOTSTRAP", "REG", "PROFILE", "RAS"})) {
      return true;
    }
    list.remove_prefix(std::min(name.size() + 1, list.size()));
  }
  return inverted;
}

bool LoggerPrintsWarnings() {
  return (InfoIsWanted() || IsOneOf(DebugLevel(), {"WARN"})) && SomeSubsystemIsSelected();
}

// There is one write, so that the lines of ranks do not mix. A closed pipe must not kill a host
// that would itself have printed nothing.
void WriteToStderr(const char* level, const char* message, const char* prefix = kPrefix) {
  sigset_t broken_pipe;
  sigset_t hosts;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &hosts);

  const auto part = [](const char* text) { return iovec{const_cast<char*>(text), strlen(text)}; };
  const iovec parts[] = {part(level), part(prefix), part(message), part("\n")};
  // A launcher may have made stderr non-blocking, and the line should not be lost to a full pipe.
  pollfd room{STDERR_FILENO, POLLOUT, 0};
  poll(&room, 1, kLongestWaitForRoomMs);
  if (TEMP_FAILURE_RETRY(writev(STDERR_FILENO, parts, std::size(parts))) < 0 && errno == EPIPE) {
    const timespec no_wait{};
    sigtimedwait(&broken_pipe, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &hosts, nullptr);
}

// RCCL puts a level for errors before all the others.
ncclDebugLogLevel LevelIn(Library library, ncclDebugLogLevel level) {
  return static_cast<ncclDebugLogLevel>(level + (library == Library::kRccl ? 1 : 0));
}

template <Library Host>
__attribute__((format(printf, 5, 6))) void LogForNext(ncclDebugLogLevel level,
                                                      unsigned long /*flags*/, const char* /*file*/,
                                                      int /*line*/, const char* format, ...) {
  const bool is_detail = level > LevelIn(Host, NCCL_LOG_WARN);
  if (is_detail && !InfoIsWanted()) return;
  char text[kLongestLoggerLine];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof(text), format, arguments);  // NOLINT(clang-analyzer-valist.Uninitialized)
  va_end(arguments);
  WriteToStderr(is_detail ? "NCCL INFO " : "NCCL WARN ", text, "");
}

}  // namespace

Log::Log(ncclDebugLogger_t logger, Library library)
    : logger_(logger),
      library_(library),
      logger_prints_warnings_(LoggerPrintsWarnings()),
      info_is_wanted_(InfoIsWanted()) {}

ncclDebugLogger_t Log::LoggerForNext() const {
  if (logger_ != nullptr) return logger_;
  return library_ == Library::kRccl ? LogForNext<Library::kRccl> : LogForNext<Library::kNccl>;
}

void Log::Warn(const char* message) const {
  const SignalsLetThrough while_writing;
  if (logger_ != nullptr && logger_prints_warnings_ && strlen(message) <= kLongestLoggerLine) {
    logger_(LevelIn(library_, NCCL_LOG_WARN), NCCL_ALL, "nccl-env-vault", __LINE__, "%s%s", kPrefix,
            message);
  } else {
    WriteToStderr("NCCL WARN ", message);
  }
}

void Log::Inform(const char* message) const {
  const SignalsLetThrough while_writing;
  if (logger_ != nullptr) {
    logger_(LevelIn(library_, NCCL_LOG_INFO), NCCL_INIT | NCCL_ENV, "nccl-env-vault", __LINE__,
            "%s%s", kPrefix, message);
  } else if (info_is_wanted_) {
    WriteToStderr("NCCL INFO ", message);
  }
}

void Log::InformOfNames(std::string_view heading,
                        const std::vector<std::string_view>& names) const noexcept try {
  for (auto name = names.begin(); name != names.end();) {
    std::string line = Concat(heading, ": ", Printable(*name++));
    while (name != names.end() && line.size() <= kFullListBytes) line += ", " + Printable(*name++);
    Inform(line.c_str());
  }
} catch (const std::bad_alloc&) {
}

}  // namespace env_vault
