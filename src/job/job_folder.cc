#include "job/job_folder.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <map>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "settings/parsers.h"
#include "vault/cache/cache_folder.h"
#include "vault/cache/shared_read.h"

namespace env_vault {
namespace {

constexpr char kSharedMemory[] = "/dev/shm";
constexpr std::string_view kSettingsSuffix = ".settings";
constexpr size_t kMaxBytesOfUser = 16 << 20;
constexpr size_t kLeastBytesOfFile = 4096;
constexpr size_t kSaltBytes = 32;

// Many scripts remove /dev/shm/nccl*. The Epilog knows these names too.
std::string StartOfFolderNames() { return Concat("env-vault-", geteuid(), "-"); }

bool HasRoomForRead(const char* root) {
  struct statvfs room {};
  return statvfs(root, &room) == 0 &&
         (room.f_blocks == 0 || room.f_bavail * room.f_frsize >= kMaxCacheFileBytes);
}

Error Damaged() { return {ErrorKind::kSystem, "it is damaged"}; }

Status WriteFile(const std::string& path, std::string_view bytes, mode_t mode) {
  return ReplaceFile({path, Concat(path, ".", Hex(RandomBytes(8))), mode, false}, bytes);
}

// Only the time of its last use tells that a file is still wanted.
Result<WipedText> UseFile(const std::string& path) {
  utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
  if (access(path.c_str(), F_OK) == 0 || errno != EACCES) return ReadFile(path, kMaxCacheFileBytes);
  return Error{ErrorKind::kSystem,
               "it is another user's; put the launcher after the change of user"};
}

}  // namespace

std::optional<JobFolder> JobFolder::Inherited(const Environment& environment, Purpose purpose) {
  if (purpose == Purpose::kChange) return std::nullopt;
  const std::string_view stage = TextOf(environment, kStageName);
  if (!stage.empty() && !IsNone(stage)) return OfPod(AbsolutePath(std::string(stage)));
  const NodeNote node = FindHandOver(environment).node;
  if (node.folder.empty() || purpose == Purpose::kNewest) return std::nullopt;
  return JobFolder(node.folder, node.key);
}

std::string JobFolder::FileName(std::string_view suffix) const {
  return Concat(path_, "/", key_.name(), suffix);
}

Result<Snapshot> JobFolder::Read(const Clock& clock) const {
  const Result<WipedText> sealed = UseFile(ReadFileName());
  return sealed.ok() ? Open(sealed->view(), clock) : sealed.error();
}

Result<Snapshot> JobFolder::Open(std::string_view sealed, const Clock& clock) const {
  const std::optional<WipedText> plain = key_.Open(sealed);
  std::optional<SharedRead> read = plain ? DecodeSharedRead(plain->view()) : std::nullopt;
  if (!read || !read->outcome.ok()) return Damaged();
  read->outcome->cache_age = std::max(clock.Now() - read->time, Duration());
  return std::move(read->outcome);
}

Result<Environment> JobFolder::ReadSettings() const {
  const Result<WipedText> sealed = UseFile(FileName(kSettingsSuffix));
  RETURN_IF_ERROR(sealed);
  const std::optional<WipedText> plain = key_.Open(sealed->view());
  if (!plain) return Damaged();
  return Unpack(plain->view());
}

Status JobFolder::Write(const Snapshot& snapshot, const Environment& settings, mode_t mode) const {
  const SharedRead read{.time = system_clock.Now() - snapshot.cache_age.value_or(Duration()),
                        .outcome = snapshot};
  Status written = WriteFile(ReadFileName(), key_.Seal(EncodeSharedRead(read).view()), mode);
  if (!written.ok() || settings.empty()) return written;
  return WriteFile(FileName(kSettingsSuffix), key_.Seal(Pack(settings)), mode);
}

Result<std::string> MakeJobFolder(const Environment& environment, const std::string& inherited) {
  if (!inherited.empty() && CacheFolder::Open(inherited).ok()) return inherited;
  const std::string job = Scheduling::From(environment).allocation;
  const auto make_in = [&](std::string_view root) -> Result<std::string> {
    const std::string path =
        AbsolutePath(Concat(root, "/", StartOfFolderNames(), job.empty() ? "none" : AsLabel(job)));
    const Result<CacheFolder> folder = CacheFolder::Open(path);
    if (folder.ok()) return path;
    return Error{ErrorKind::kSystem, Concat(QuotedPath(root), ": ", folder.error().message)};
  };
  if (const std::string_view named = TextOf(environment, kRootName); !named.empty())
    return make_in(named);
  if (HasRoomForRead(kSharedMemory)) {
    if (Result<std::string> folder = make_in(kSharedMemory); folder.ok()) return folder;
  }
  const std::string_view temporary = TextOf(environment, "TMPDIR");
  return make_in(temporary.empty() ? "/tmp" : temporary);
}

// Launchers that race for the first salt get different keys, which costs only a file.
std::string KeyForRead(const std::string& folder, const Snapshot& snapshot,
                       const Environment& settings) {
  const std::string path = folder + "/salt";
  Result<WipedText> salt = UseFile(path);
  if (!salt.ok() || salt->size() != kSaltBytes) {
    salt = WipedText(RandomBytes(kSaltBytes));
    static_cast<void>(WriteFile(path, salt->view(), 0600));
  }
  salt->Append(EncodeSharedRead({.outcome = snapshot}).view()).Append(Pack(settings));
  return Hex(Sha256(salt->view()).view());
}

void TrimJobFolders(const std::string& folder) {
  const std::string root = folder.substr(0, folder.rfind('/') + 1);
  std::multimap<time_t, std::pair<std::string, size_t>, std::greater<>> newest_first;
  const auto add = [&](const std::string& path) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) return;
    newest_first.insert(
        {status.st_mtime, {path, std::max<size_t>(status.st_size, kLeastBytesOfFile)}});
  };
  for (const std::string& name : ListFolder(root)) {
    if (!name.starts_with(StartOfFolderNames()) || !AgeOfOwnFile(root + name)) continue;
    for (const std::string& file : ListFolder(root + name)) add(Concat(root, name, "/", file));
    add(root + name);  // It goes only once it is empty.
  }
  size_t bytes = 0;
  for (const auto& [time, file] : newest_first) {
    bytes += file.second;
    if (bytes > kMaxBytesOfUser) static_cast<void>(remove(file.first.c_str()));
  }
}

}  // namespace env_vault
