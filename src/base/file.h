#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/wiping.h"

namespace env_vault {

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor() {
    if (valid()) close(descriptor_);
  }

  bool valid() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Errors here give the cause alone. The caller knows what the file is for, and names it.

// Reads a regular file, or gives nothing if it does not exist. Never blocks on a FIFO or a device.
// A relative path starts at `folder`.
Result<std::optional<WipedText>> ReadFileIfPresent(const std::string& path, size_t max_bytes,
                                                   int folder = AT_FDCWD);

// As ReadFileIfPresent, but a missing file is an error.
Result<WipedText> ReadFile(const std::string& path, size_t max_bytes);

// Waits for at least one byte, and gives their count. That is 0 only at the end.
Result<size_t> ReadSome(int descriptor, char* buffer, size_t size);

Result<WipedText> ReadToEnd(int descriptor, size_t max_bytes);

Status WriteAll(int descriptor, std::string_view bytes);

struct Replacement {
  std::string path;
  std::string draft;  // In the same folder. What lies there is removed.
  mode_t mode;
  bool is_durable = true;  // It is on the disk before it gets its name.
  int folder = AT_FDCWD;   // Where relative paths start.
};

// Replaces a file in one step. Before that, `finish` gets the draft's descriptor, and may still
// refuse.
Status ReplaceFile(const Replacement& file, std::string_view bytes,
                   const std::function<Status(int draft)>& finish = nullptr);

// Creates `path` and what is missing above it.
Status MakeFolders(const std::string& path, mode_t mode);

// Puts the working folder before a relative path.
std::string AbsolutePath(const std::string& path);

// Gives the names in a folder, without "." and "..". A folder that cannot be read has none.
std::vector<std::string> ListFolder(const std::string& path);

// The time since the last write of a file or folder, or nothing unless it is this user's own.
std::optional<Duration> AgeOfOwnFile(const std::string& path);

void ThrowIfOutOfDescriptors(int error_number);

// An error with the text of errno.
Error LastSystemError();

}  // namespace env_vault
