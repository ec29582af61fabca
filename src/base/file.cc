#include "base/file.h"

#include <dirent.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

// Says whether a read or write that failed may be tried again. Whoever shares a pipe or a terminal
// with us may have made it non-blocking, so this waits as the call would have.
bool MayGoOn(int descriptor, short event) {
  pollfd wanted{descriptor, event, 0};
  return errno == EINTR || (errno == EAGAIN && TEMP_FAILURE_RETRY(poll(&wanted, 1, -1)) > 0);
}

}  // namespace

void ThrowIfOutOfDescriptors(int error_number) {
  if (error_number == EMFILE || error_number == ENFILE) throw OutOfDescriptors();
}

Error LastSystemError() { return {ErrorKind::kSystem, ErrnoText(errno)}; }

Result<std::optional<WipedText>> ReadFileIfPresent(const std::string& path, size_t max_bytes,
                                                   int folder) {
  const FileDescriptor file(
      openat(folder, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file.valid()) {
    ThrowIfOutOfDescriptors(errno);
    if (errno == ENOENT || errno == ENOTDIR) return std::optional<WipedText>();
    return LastSystemError();
  }
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return LastSystemError();
  if (S_ISDIR(status.st_mode)) return Error{ErrorKind::kSystem, "it is a folder, not a file"};
  if (!S_ISREG(status.st_mode)) {
    return Error{ErrorKind::kSystem, "it is a FIFO or a device, not a regular file"};
  }
  Result<WipedText> content = ReadToEnd(file.get(), max_bytes);
  RETURN_IF_ERROR(content);
  return std::optional(std::move(*content));
}

Result<WipedText> ReadFile(const std::string& path, size_t max_bytes) {
  Result<std::optional<WipedText>> content = ReadFileIfPresent(path, max_bytes);
  RETURN_IF_ERROR(content);
  if (!*content) return Error{ErrorKind::kSystem, ErrnoText(ENOENT)};
  return std::move(**content);
}

Result<size_t> ReadSome(int descriptor, char* buffer, size_t size) {
  ssize_t count = 0;
  while ((count = read(descriptor, buffer, size)) < 0) {
    if (!MayGoOn(descriptor, POLLIN)) return LastSystemError();
  }
  return static_cast<size_t>(count);
}

Result<WipedText> ReadToEnd(int descriptor, size_t max_bytes) {
  WipedText content;
  size_t size = 0;
  while (size <= max_bytes) {
    if (size == content.size()) content.Resize(std::min(2 * size + 4096, max_bytes + 1));
    const Result<size_t> count = ReadSome(descriptor, content.data() + size, content.size() - size);
    RETURN_IF_ERROR(count);
    size += *count;
    if (*count == 0) {
      content.Resize(size);
      return content;
    }
  }
  return Error{ErrorKind::kSystem, Concat("it is larger than ", max_bytes, " bytes")};
}

Status WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && !MayGoOn(descriptor, POLLOUT)) return LastSystemError();
    if (count > 0) bytes.remove_prefix(count);
  }
  return Ok();
}

Status ReplaceFile(const Replacement& file, std::string_view bytes,
                   const std::function<Status(int draft)>& finish) {
  const char* draft = file.draft.c_str();
  unlinkat(file.folder, draft, 0);
  const FileDescriptor out(
      openat(file.folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file.mode));
  Status status = out.valid() ? WriteAll(out.get(), bytes) : LastSystemError();
  if (status.ok() && file.is_durable && fsync(out.get()) != 0) status = LastSystemError();
  if (status.ok() && finish) status = finish(out.get());
  if (status.ok() && renameat(file.folder, draft, file.folder, file.path.c_str()) != 0)
    status = LastSystemError();
  if (!status.ok()) unlinkat(file.folder, draft, 0);
  return status;
}

Status MakeFolders(const std::string& path, mode_t mode) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    if (access(folder.c_str(), F_OK) != 0 && mkdir(folder.c_str(), mode) != 0 && errno != EEXIST)
      return LastSystemError();
  }
  return Ok();
}

std::string AbsolutePath(const std::string& path) {
  char here[PATH_MAX];
  if (path.starts_with('/') || getcwd(here, sizeof(here)) == nullptr) return path;
  return Concat(here, "/", path);
}

std::optional<Duration> AgeOfOwnFile(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || S_ISLNK(status.st_mode) || status.st_uid != geteuid())
    return std::nullopt;
  return system_clock.Now() - std::chrono::system_clock::from_time_t(status.st_mtime);
}

// The iterators of std::filesystem would abort the host when memory runs out.
std::vector<std::string> ListFolder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) ThrowIfOutOfDescriptors(errno);
  std::vector<std::string> names;
  while (const dirent* file = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view name = file->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

}  // namespace env_vault
