#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "job/record/pieces.h"
#include "tools/explain/archive.h"

namespace env_vault {

// Counts of what was not used.
struct PassedOver {
  int64_t other_lines = 0;
  int64_t damaged = 0;
  int64_t newer = 0;
  int64_t unreadable_files = 0;
};

// Finds records anywhere in a line, among any other bytes, in bounded memory.
class RecordReader {
 public:
  // With `jobs`, it keeps only their records. With `wants_newest`, it may leave out all but those
  // of Archive::newest.
  RecordReader(Archive& archive, Names jobs, bool wants_newest = false)
      : archive_(archive), jobs_(std::move(jobs)), wants_newest_(wants_newest) {}

  // `source` is a file, a pipe, - for stdin, or a folder, whose regular files are read.
  Status Read(const std::string& source);

  // `line` has no line end.
  void ReadLine(std::string_view line);

  // How many records that were passed over may have been this job's.
  int64_t LostOf(const std::string& job) const;

  // How many were of a job that has no other record.
  int64_t LostOfUnknownJobs() const;

  const PassedOver& passed_over() const { return passed_over_; }

 private:
  Status ReadStream(int descriptor);
  void ReadFolder(const std::string& path, int folder);
  void ReadFile(const std::string& path, int folder, const std::string& name);
  void ReadRecord(std::string_view text, bool may_be_piece = true);
  void Lose(std::string_view text, int64_t count = 1);

  Archive& archive_;
  Names jobs_;
  bool wants_newest_;
  PassedOver passed_over_;
  PieceJoiner pieces_;
  std::string file_;  // The name of the file that is being read, if the plugin gave it.
  std::map<std::string, int64_t> lost_by_file_;
  std::map<std::string, int64_t> lost_by_job_;
  int64_t lost_by_any_ = 0;
};

}  // namespace env_vault
