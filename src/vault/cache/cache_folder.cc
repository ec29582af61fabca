#include "vault/cache/cache_folder.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr std::string_view kTurn = ".lock";
constexpr std::string_view kDraft = ".tmp";
constexpr size_t kKeyDigits = 32;
constexpr size_t kNoteBytes = 128;
constexpr int kCreateFlags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

int OpenFolder(const std::string& path) {
  return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

}  // namespace

bool IsNetworkFileSystem(uint32_t type) {
  constexpr uint32_t kTypes[] = {
      0x6969,      // NFS
      0x517b,      // SMB
      0xfe534d42,  // SMB2
      0xff534d42,  // CIFS
      0x0bd00bd0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x00c36400,  // Ceph
      0x18031977,  // Weka
      0xaad7aaea,  // PanFS
      0x5346414f,  // AFS
      0x6b414653,  // kAFS
      0x01161970,  // GFS2
      0x7461636f,  // OCFS2
      0x01021997,  // 9P
      0x65735546,  // FUSE, which could be any of them
  };
  return std::find(std::begin(kTypes), std::end(kTypes), type) != std::end(kTypes);
}

CacheTurn::~CacheTurn() {
  if (ours_ && file_.valid()) unlinkat(folder_, name_.c_str(), 0);
}

Result<CacheTurn::State> CacheTurn::Try() {
  const bool taken = flock(file_.get(), LOCK_EX | LOCK_NB) == 0;
  if (!taken && errno != EWOULDBLOCK && errno != EINTR) return LastSystemError();
  struct stat status {};
  if (fstat(file_.get(), &status) != 0) return LastSystemError();
  if (status.st_nlink == 0) return kTurnOver;
  if (!taken) return kBusy;
  ours_ = true;
  // Writing now finds a full disk before anyone has waited, and keeps room for a note.
  RETURN_IF_ERROR(WriteAll(file_.get(), std::string(kNoteBytes, '\0')));
  return kOurs;
}

void CacheTurn::LeaveNote(std::string_view note) const {
  [[maybe_unused]] const ssize_t written =
      pwrite(file_.get(), note.data(), std::min(note.size(), kNoteBytes), 0);
}

std::string CacheTurn::Note() const {
  char note[kNoteBytes + 1] = {};
  return pread(file_.get(), note, kNoteBytes, 0) > 0 ? Printable(note) : "";
}

Result<CacheFolder> CacheFolder::Open(const std::string& path) {
  FileDescriptor folder(OpenFolder(path));
  if (!folder.valid() && errno == ENOENT) {
    RETURN_IF_ERROR(MakeFolders(path, 0700));
    folder = FileDescriptor(OpenFolder(path));
  }
  // All later calls go through the descriptor, so what is checked here is what gets used.
  struct stat status {};
  struct statfs file_system {};
  if (!folder.valid() || fstat(folder.get(), &status) != 0 ||
      fstatfs(folder.get(), &file_system) != 0) {
    return LastSystemError();
  }
  const char* problem = nullptr;
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    problem = "other users can write to it; name a subfolder";
  } else if (status.st_uid != geteuid()) {
    problem = "another user owns it";
  } else if (IsNetworkFileSystem(static_cast<uint32_t>(file_system.f_type))) {
    problem = "it is on a network file system; name a local folder, as under /dev/shm";
  }
  if (problem != nullptr) return Error{ErrorKind::kSystem, problem};
  return CacheFolder(path, std::move(folder));
}

Result<CacheTurn> CacheFolder::OpenTurn(const std::string& key) const {
  std::string name = Concat(key, kTurn);
  FileDescriptor file(openat(folder_.get(), name.c_str(), kCreateFlags, 0600));
  if (!file.valid()) return LastSystemError();
  return CacheTurn(folder_.get(), std::move(name), std::move(file));
}

std::optional<WipedText> CacheFolder::Read(const std::string& key, std::string_view suffix) const {
  Result<std::optional<WipedText>> bytes =
      ReadFileIfPresent(Concat(key, suffix), kMaxCacheFileBytes, folder_.get());
  return bytes.ok() ? std::move(*bytes) : std::nullopt;
}

// A file that a power cut tears fails authentication, and is a miss. Containers that share a folder
// may have the same process ids, so a draft's name is random.
Status CacheFolder::Replace(const std::string& key, std::string_view suffix,
                            std::string_view bytes) const {
  const std::string draft = Concat(key, ".", Hex(RandomBytes(8)), kDraft);
  return ReplaceFile({Concat(key, suffix), draft, 0600, false, folder_.get()}, bytes);
}

void CacheFolder::Remove(const std::string& key, std::string_view suffix) const {
  unlinkat(folder_.get(), Concat(key, suffix).c_str(), 0);
}

WallTime CacheFolder::EndOfLife(const std::string& key, std::string_view suffix) const {
  struct stat status {};
  fstatat(folder_.get(), Concat(key, suffix).c_str(), &status, AT_SYMLINK_NOFOLLOW);
  return std::chrono::system_clock::from_time_t(status.st_mtime);
}

void CacheFolder::KeepUntil(const std::string& key, std::string_view suffix, WallTime end) const {
  const timespec times[] = {
      {0, UTIME_OMIT},
      {std::chrono::system_clock::to_time_t(std::max(end, EndOfLife(key, suffix))), 0}};
  utimensat(folder_.get(), Concat(key, suffix).c_str(), times, AT_SYMLINK_NOFOLLOW);
}

void CacheFolder::RemoveEndedBefore(WallTime time) const {
  for (const std::string& name : ListFolder(path_)) {
    if (name.find_first_not_of("0123456789abcdef") != kKeyDigits) continue;
    const std::string key = name.substr(0, kKeyDigits);
    const std::string suffix = name.substr(kKeyDigits);
    if (EndOfLife(key, suffix) >= time) continue;
    if (suffix == kSuccess || suffix == kFailure || suffix.ends_with(kDraft)) Remove(key, suffix);
    // A turn's end removes its file. One that another process has stays.
    if (suffix != kTurn) continue;
    if (Result<CacheTurn> turn = OpenTurn(key); turn.ok()) static_cast<void>(turn->Try());
  }
}

}  // namespace env_vault
