#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/file.h"
#include "base/result.h"
#include "base/wiping.h"

namespace env_vault {

// This is the right to fetch and write for one key. The kernel releases it if its holder dies.
class CacheLock {
 public:
  CacheLock(int folder, std::string name, FileDescriptor file)
      : folder_(folder), name_(std::move(name)), file_(std::move(file)) {}
  CacheLock(CacheLock&&) = default;
  ~CacheLock();

 private:
  int folder_;
  std::string name_;
  FileDescriptor file_;
};

// This is a local folder that only this user can write. Its files are named KEY.SUFFIX, where KEY
// is 32 hexadecimal digits. Errors give the cause alone.
class CacheFolder {
 public:
  static constexpr std::string_view kSuccess = ".entry";
  static constexpr std::string_view kFailure = ".failure";

  // Creates what is missing of `path`, with mode 0700.
  static Result<CacheFolder> Open(const std::string& path);

  // Gives nothing while another process holds the lock. It must not outlive the folder.
  Result<std::optional<CacheLock>> TryLock(const std::string& key) const;

  // Gives nothing if the file is missing or unreadable.
  std::optional<WipedText> Read(const std::string& key, std::string_view suffix) const;

  // The caller must hold the key's lock. A reader sees the old file or the new one, whole.
  Status Replace(const std::string& key, std::string_view suffix, std::string_view bytes) const;

  void Remove(const std::string& key, std::string_view suffix) const;

  // Removes the cache's files, of any key, that were last written before `time`.
  void RemoveOlderThan(WallTime time) const;

 private:
  CacheFolder(std::string path, FileDescriptor folder)
      : path_(std::move(path)), folder_(std::move(folder)) {}

  std::string path_;
  FileDescriptor folder_;
};

// `type` is from statfs. On a network file system, locks and renames are not to be relied on, and
// the folder is not one node's alone.
bool IsNetworkFileSystem(uint32_t type);

}  // namespace env_vault
