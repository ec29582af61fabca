#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "cli/explain/archive.h"

namespace env_vault {

// These count what was not used.
struct PassedOver {
  int64_t other_lines = 0;
  int64_t damaged = 0;
  int64_t newer = 0;
  int64_t unreadable_files = 0;
};

// Finds records anywhere in a line, among any other bytes, in bounded memory.
class RecordReader {
 public:
  // With a `job`, it keeps only that one's records.
  RecordReader(Archive& archive, std::optional<std::string> job)
      : archive_(archive), job_(std::move(job)) {}

  // `source` is a file, a pipe, - for stdin, or a folder, whose regular files are read.
  Status Read(const std::string& source);

  // `line` has no line end.
  void ReadLine(std::string_view line);

  const PassedOver& passed_over() const { return passed_over_; }

 private:
  Status ReadStream(int descriptor);
  void ReadFolder(const std::string& path, int folder);
  void ReadRecord(std::string_view text);

  Archive& archive_;
  std::optional<std::string> job_;
  PassedOver passed_over_;
};

}  // namespace env_vault
