#include "tools/explain/record_reader.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/console.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "job/record/destination.h"
#include "job/record/format.h"

namespace env_vault {
namespace {

constexpr size_t kChunkBytes = 64 << 10;
constexpr size_t kMaxRecordBytes = 8 << 20;  // The limits on a secret keep a record below this.
constexpr size_t kMaxLineBytes = 256 << 20;

// What is left of an init record that has lost its start.
constexpr std::string_view kTailMarks[] = {R"(,"overruled":[)", R"(,"settings":[)"};
constexpr int64_t kRecordsOfAFile = 1 << 20;  // For a file that cannot be read.
// A file server's clock may be this far behind a node's.
constexpr Duration kFileClockSlack = std::chrono::minutes(5);

// A log may put anything after a record.
Result<Json, JsonError> ParseLeadingJson(std::string_view text) {
  Result<Json, JsonError> json = ParseJsonWithErrorOffset(text);
  if (json.ok() || !json.error().offset) return json;
  return ParseJsonWithErrorOffset(text.substr(0, *json.error().offset));
}

// A file's time may have been set forward, but not that of its last change.
WallTime WrittenAt(const struct stat& status) {
  constexpr Duration kTick = std::chrono::milliseconds(20);  // Files go by a coarse clock.
  const auto time_of = [](timespec time) {
    return std::chrono::system_clock::from_time_t(time.tv_sec) +
           std::chrono::nanoseconds(time.tv_nsec);
  };
  return std::min(time_of(status.st_mtim), time_of(status.st_ctim)) + kTick;
}

// A date or a launcher may follow the label of a job with no name.
std::string StartOfFiles(const std::string& job) {
  return LabelOfJob(job) + (job.empty() ? "" : ".");
}

}  // namespace

void RecordReader::Lose(std::string_view text, int64_t count) {
  const std::string_view rest = RestOfLineAfter(R"(Z","job":)", text);
  const size_t end = rest.find(R"(,"step":)");
  const Result<Json> job = ParseJson(rest.substr(0, end == std::string_view::npos ? 0 : end));
  if (!file_.empty()) {
    lost_by_file_[file_] += count;
  } else {
    (job.ok() ? lost_by_job_[std::string(job->AsString())] : lost_by_any_) += count;
  }
}

int64_t RecordReader::LostOf(const std::string& job) const {
  int64_t lost = lost_by_any_ + (lost_by_job_.contains(job) ? lost_by_job_.at(job) : 0);
  const std::string start = StartOfFiles(job);
  for (auto file = lost_by_file_.lower_bound(start);
       file != lost_by_file_.end() && file->first.starts_with(start); ++file)
    lost += file->second;
  return lost;
}

int64_t RecordReader::LostOfUnknownJobs() const {
  int64_t lost = 0;
  for (const auto* counts : {&lost_by_file_, &lost_by_job_}) {
    for (const auto& [name, count] : *counts) lost += count;
  }
  for (const auto& [name, job] : archive_.jobs()) lost -= LostOf(name) - lost_by_any_;
  return std::max<int64_t>(lost, 0);
}

void RecordReader::ReadRecord(std::string_view text, bool may_be_piece) {
  const Result<Json, JsonError> json = ParseLeadingJson(text);
  const int64_t version = json.ok() ? (*json)[kRecordMember].AsCount().value_or(0) : 0;
  if (version == kRecordVersion && may_be_piece && PieceJoiner::IsPiece(*json)) {
    if (const std::optional<std::string> whole = pieces_.Add(*json)) ReadRecord(*whole, false);
    return;
  }
  std::optional<Record> record = version == kRecordVersion ? RecordFromJson(*json) : std::nullopt;
  const std::optional<WallTime> time = record ? ParseRfc3339(record->time) : std::nullopt;
  if (!record || !time) {
    ++(version > kRecordVersion ? passed_over_.newer : passed_over_.damaged);
    // Only an init record holds what ranks must agree on.
    const bool is_sequel =
        Contains(text, R"(,"event":"finalize",)") || Contains(text, R"(,"event":"communicator",)");
    if (!is_sequel || Contains(text, kTailMarks[0])) Lose(text);
  } else if (jobs_.empty() || jobs_.contains(record->job)) {
    archive_.Add(std::move(*record), *time);
  }
}

// A record that was cut off has no line end, so the next one follows on its line.
void RecordReader::ReadLine(std::string_view line) {
  size_t start = line.find(kRecordStart);
  const std::string_view before = line.substr(0, start);
  if (std::ranges::any_of(kTailMarks, [&](auto mark) { return Contains(before, mark); })) {
    ++passed_over_.damaged;
    Lose("");
  } else if (start == std::string_view::npos && !Trim(line).empty()) {
    ++passed_over_.other_lines;
  }
  while (start != std::string_view::npos) {
    const size_t next = line.find(kRecordStart, start + 1);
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
    RETURN_IF_ERROR(count);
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
    const bool has_mark = Contains(pending, kRecordStart);  // Searching backwards is far slower.
    const size_t last = has_mark ? pending.rfind(kRecordStart) : 0;
    const size_t done = last == 0 ? pending.size() - kRecordStart.size() : last;
    if (has_mark) ReadLine({pending.data(), done});
    pending.erase(0, done);
  }
  ReadLine(pending);
  for (const std::string& start : pieces_.TakeUnfinished()) {
    ++passed_over_.damaged;
    Lose(start);
  }
  return Ok();
}

// Anyone may have put a link or a FIFO into a folder that is shared.
void RecordReader::ReadFile(const std::string& path, int folder, const std::string& name) {
  struct stat status {};
  if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(status.st_mode))
    return;
  file_ = IsNameOfRecordFile(name) ? name : "";
  const FileDescriptor file(
      openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (const Status read = file.valid() ? ReadStream(file.get()) : LastSystemError(); !read.ok()) {
    Lose("", kRecordsOfAFile);
    if (passed_over_.unreadable_files++ == 0)
      SayProgress(
          Concat("cannot read ", Quoted(Concat(path, "/", name)), ": ", read.error().message),
          true);
  } else if (!file_.empty() && status.st_size == 0) {  // Its disk was full.
    ++passed_over_.damaged;
    Lose("");
  }
  archive_.EndSource(file_.empty() ? std::nullopt : std::optional(WrittenAt(status)));
  file_.clear();
}

// A folder may hold months of jobs, so it reads only the files that can matter.
void RecordReader::ReadFolder(const std::string& path, int folder) {
  std::vector<std::pair<WallTime, std::string>> files;
  for (std::string& name : ListFolder(path)) {
    const auto has_file = [&](const std::string& job) {
      return name.starts_with(StartOfFiles(job));
    };
    struct stat status {};
    if (!IsNameOfRecordFile(name) || std::ranges::any_of(jobs_, has_file) ||
        (jobs_.empty() && !wants_newest_)) {
      ReadFile(path, folder, name);
    } else if (wants_newest_ && fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
      files.emplace_back(WrittenAt(status), std::move(name));
    }
  }
  std::ranges::sort(files, std::greater());
  for (const auto& [written, name] : files) {
    const auto& newest = archive_.newest();
    const bool may_be_newer = !newest || written + kFileClockSlack >= newest->first;
    // Of the runs with no name, only the last one is wanted.
    if (may_be_newer ||
        (name.starts_with(StartOfFiles(newest->second)) &&
         (!newest->second.empty() || written + std::chrono::days(1) >= newest->first)))
      ReadFile(path, folder, name);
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
    archive_.EndSource(std::nullopt);
  }
  if (read.ok()) return read;
  return Error{ErrorKind::kSystem, Concat("cannot read ", source == "-" ? "stdin" : Quoted(source),
                                          ": ", read.error().message)};
}

}  // namespace env_vault
