#include "mirror/mirror_writer.h"

#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr Duration kLongestWaitForWriter = std::chrono::minutes(2);
constexpr Duration kWriterPoll = std::chrono::milliseconds(20);
// Writing may use up a third of the delay, or this much of a short one.
constexpr Duration kLeastTimeToWrite = std::chrono::seconds(20);

Error CannotWrite(const std::string& path, const Error& cause) {
  return {cause.kind, Concat("cannot write the mirror at ", QuotedPath(path), ": ", cause.message)};
}

// Only the file's owner can open it, so no user can keep a sync waiting.
Result<FileDescriptor> AwaitTurn(const std::string& path, Clock& clock) {
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  const Deadline deadline(clock, kLongestWaitForWriter);
  while (!file.valid() || flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (file.valid() && (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP)) {
      return CannotWrite(
          path, {ErrorKind::kSystem,
                 "its file system gives no locks; on this machine, mount it with "
                 "the option flock or localflock for Lustre, or local_lock=flock for NFS"});
    }
    if (!file.valid() || errno != EWOULDBLOCK) return CannotWrite(path, LastSystemError());
    if (deadline.Passed())
      return CannotWrite(path, {ErrorKind::kSystem, "another sync has held it for two minutes"});
    deadline.Sleep(kWriterPoll);
  }
  return file;
}

// The file has its name on the disk before the next is written.
Status ReplacePart(const std::string& folder, std::string_view file, std::string_view bytes,
                   const Deadline* deadline = nullptr) {
  const std::string path = Concat(folder, "/", file);
  const std::string parent = path.substr(0, path.rfind('/'));
  const auto check_time = [&](int /*draft*/) -> Status {
    if (deadline == nullptr || !deadline->Passed()) return Ok();
    return Error{ErrorKind::kSystem,
                 "the file system was so slow that some nodes might see the new versions too "
                 "late; the next sync tries again"};
  };
  const Status replaced = ReplaceFile({path, parent + "/.draft", 0644}, bytes, check_time);
  if (!replaced.ok()) return CannotWrite(path, replaced.error());
  const FileDescriptor names(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return names.valid() && fsync(names.get()) == 0 ? Ok() : CannotWrite(path, LastSystemError());
}

}  // namespace

Result<MirrorWriter> MirrorWriter::Open(const std::string& folder, Clock& clock) {
  const std::string copies = Concat(folder, "/", kCopiesFolder);
  if (const Status made = MakeFolders(copies, 0755); !made.ok())
    return CannotWrite(copies, made.error());
  Result<FileDescriptor> turn = AwaitTurn(folder + "/.lock", clock);
  RETURN_IF_ERROR(turn);
  // The index comes before any copy. So copies without one are damage, and are not written over.
  const bool lacks_index = access(Concat(folder, "/", kIndexFile).c_str(), F_OK) != 0;
  if (lacks_index && errno == ENOENT && ListFolder(copies).empty()) {
    if (const Status started = ReplacePart(folder, kIndexFile, FormatIndex({})); !started.ok())
      return started.error();
  }
  return MirrorWriter(folder, std::move(*turn), clock);
}

Status MirrorWriter::Add(std::vector<Layer>& versions, Duration delay) {
  RETURN_IF_ERROR(mirror_);
  const Deadline deadline(*clock_, std::max(delay / 3, kLeastTimeToWrite));
  const WallTime now = clock_->Now();
  const WallTime counts_from = now + delay;
  MirrorIndex index = mirror_->index();
  for (Layer& layer : versions) {
    auto secret = std::ranges::find(index, layer.name, &MirroredSecret::name);
    if (secret == index.end()) secret = index.insert(secret, {layer.name, layer.mount});
    // Jobs that are running when the first version comes have no other to go by.
    layer.counts_from = secret->copies == 0 ? WallTime() : counts_from;
    Copy copy{layer, secret->copies + 1, secret->copies + 1, now};
    if (secret->copies > 0) {
      const Result<Copy> last = mirror_->Read(*secret, secret->copies);
      if (last.ok() && last->layer.path.version < layer.path.version &&
          last->layer.counts_from <= counts_from)
        copy.sequence_start = last->sequence_start;
    }
    RETURN_IF_ERROR(Replace(FileOfCopy(*secret, ++secret->copies), FormatCopy(copy)));
  }
  return ReplacePart(folder_, kIndexFile, FormatIndex(index), &deadline);
}

Status MirrorWriter::Replace(std::string_view file, std::string_view bytes) const {
  return ReplacePart(folder_, file, bytes);
}

}  // namespace env_vault
