#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/file.h"
#include "base/result.h"
#include "base/wiping.h"

namespace env_vault {

inline constexpr size_t kMaxCacheFileBytes = 9 << 20;  // Eight layers at their limit.

// One turn at fetching and writing for a key. Its holder removes the file at the end of the turn,
// and the kernel releases it if the holder dies. Errors give the cause alone.
class CacheTurn {
 public:
  enum State { kOurs, kBusy, kTurnOver };

  CacheTurn(int folder, std::string name, FileDescriptor file)
      : folder_(folder), name_(std::move(name)), file_(std::move(file)) {}
  CacheTurn(CacheTurn&&) = default;
  ~CacheTurn();

  Result<State> Try();

  // The holder can leave a short note for those who wait, even when the disk is full.
  void LeaveNote(std::string_view note) const;
  std::string Note() const;

 private:
  int folder_;
  std::string name_;
  FileDescriptor file_;
  bool ours_ = false;
};

// A local folder that only this user can write. Its files are named KEY.SUFFIX, where KEY is 32
// hexadecimal digits. Errors give the cause alone.
class CacheFolder {
 public:
  static constexpr std::string_view kSuccess = ".entry";
  static constexpr std::string_view kFailure = ".failure";

  // Creates what is missing of `path`, with mode 0700.
  static Result<CacheFolder> Open(const std::string& path);

  // The turn is not yet taken, and must not outlive the folder.
  Result<CacheTurn> OpenTurn(const std::string& key) const;

  // Gives nothing if the file is missing or unreadable.
  std::optional<WipedText> Read(const std::string& key, std::string_view suffix) const;

  // A reader sees the old file or the new one, whole.
  Status Replace(const std::string& key, std::string_view suffix, std::string_view bytes) const;

  void Remove(const std::string& key, std::string_view suffix) const;

  // A file's time of modification is the end of its life. KeepUntil never brings that forward.
  WallTime EndOfLife(const std::string& key, std::string_view suffix) const;
  void KeepUntil(const std::string& key, std::string_view suffix, WallTime end) const;

  // Removes the cache's files, of any key, whose life ended before `time`.
  void RemoveEndedBefore(WallTime time) const;

 private:
  CacheFolder(std::string path, FileDescriptor folder)
      : path_(std::move(path)), folder_(std::move(folder)) {}

  std::string path_;
  FileDescriptor folder_;
};

// `type` is from statfs. On a network file system, flock and renames are not to be relied on, and
// the folder is not one node's alone.
bool IsNetworkFileSystem(uint32_t type);

}  // namespace env_vault
