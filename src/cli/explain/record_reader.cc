#include "cli/explain/record_reader.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "cli/console.h"
#include "record/format.h"

namespace env_vault {
namespace {

constexpr size_t kChunkBytes = 64 << 10;
constexpr size_t kMaxRecordBytes = 8 << 20;  // The limits on a secret keep a record below this.
constexpr size_t kMaxLineBytes = 256 << 20;

// Within a JSON string its quotes would be escaped, so it only ever starts a record.
constexpr std::string_view kMark = R"({"nccl_env_vault")";
static_assert(kMark.substr(2, kMark.size() - 3) == kRecordMember);

}  // namespace

void RecordReader::ReadRecord(std::string_view text) {
  const Result<Json> json = ParseJson(text.substr(0, text.rfind('}') + 1));
  const int64_t version = json.ok() ? (*json)[kRecordMember].AsCount().value_or(0) : 0;
  std::optional<Record> record = version == kRecordVersion ? RecordFromJson(*json) : std::nullopt;
  if (!record) {
    ++(version > kRecordVersion ? passed_over_.newer : passed_over_.damaged);
  } else if (!job_ || *job_ == record->job) {
    archive_.Add(std::move(*record));
  }
}

// A record that was cut off has no line end, so the next one follows on its line.
void RecordReader::ReadLine(std::string_view line) {
  size_t start = line.find(kMark);
  if (start == std::string_view::npos && !Trim(line).empty()) ++passed_over_.other_lines;
  while (start != std::string_view::npos) {
    const size_t next = line.find(kMark, start + 1);
    ReadRecord(line.substr(start, next - start));
    start = next;
  }
}

Status RecordReader::ReadStream(int descriptor) {
  std::string pending;
  size_t line_bytes = 0;
  char chunk[kChunkBytes];
  while (true) {
    const Result<size_t> count = ReadSome(descriptor, chunk, sizeof(chunk));
    if (!count.ok()) return count.error();
    if (*count == 0) break;
    std::string_view rest(chunk, *count);
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;
         rest.remove_prefix(end + 1)) {
      ReadLine(pending.append(rest.substr(0, end)));
      pending.clear();
      line_bytes = 0;
    }
    pending.append(rest);
    line_bytes += rest.size();
    if (line_bytes > kMaxLineBytes)
      return Error{ErrorKind::kSystem,
                   Concat("it has a line of more than ", kMaxLineBytes >> 20, " MiB")};
    if (pending.size() <= kMaxRecordBytes) continue;
    // Only the last record can still be growing. With none, a mark may have begun.
    const bool has_mark = Contains(pending, kMark);  // Searching backwards is far slower.
    const size_t last = has_mark ? pending.rfind(kMark) : 0;
    const size_t done = last == 0 ? pending.size() - kMark.size() : last;
    if (has_mark) ReadLine({pending.data(), done});
    pending.erase(0, done);
  }
  ReadLine(pending);
  return Ok();
}

// Anyone may have put a link or a FIFO into a folder that is shared.
void RecordReader::ReadFolder(const std::string& path, int folder) {
  for (const std::string& name : ListFolder(path)) {
    struct stat status {};
    if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISREG(status.st_mode))
      continue;
    const FileDescriptor file(
        openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    const Status read = file.valid() ? ReadStream(file.get()) : LastSystemError();
    if (!read.ok() && passed_over_.unreadable_files++ == 0)
      SayProgress(
          Concat("cannot read ", Quoted(Concat(path, "/", name)), ": ", read.error().message),
          true);
  }
}

Status RecordReader::Read(const std::string& source) {
  const FileDescriptor file(source == "-" ? dup(STDIN_FILENO)
                                          : open(source.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
  struct stat status {};
  Status read = file.valid() && fstat(file.get(), &status) == 0 ? Ok() : LastSystemError();
  if (read.ok() && S_ISDIR(status.st_mode)) {
    ReadFolder(source, file.get());
  } else if (read.ok()) {
    read = ReadStream(file.get());
  }
  if (read.ok()) return read;
  return Error{ErrorKind::kSystem, Concat("cannot read ", source == "-" ? "stdin" : Quoted(source),
                                          ": ", read.error().message)};
}

}  // namespace env_vault
