#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "mirror/mirror.h"

namespace env_vault {

// The one process that may change a mirror. A copy belongs to the mirror once the index counts it,
// and the index is replaced last. So a writer that fails or dies at any step has changed nothing.
class MirrorWriter {
 public:
  // Creates a mirror that is missing, and waits for any other writer.
  static Result<MirrorWriter> Open(const std::string& folder, Clock& clock = system_clock);

  const std::string& folder() const { return folder_; }

  // An error if the index cannot be used.
  const Result<Mirror>& mirror() const { return mirror_; }

  // Adds all of `versions` or none, in their order, and gives each its time of counting.
  Status Add(std::vector<Layer>& versions, Duration delay);

  // A reader sees the old file or the new one, whole. `file` is a path within the mirror.
  Status Replace(std::string_view file, std::string_view bytes) const;

 private:
  MirrorWriter(const std::string& folder, FileDescriptor turn, Clock& clock)
      : folder_(folder), mirror_(Mirror::Open(folder)), turn_(std::move(turn)), clock_(&clock) {}

  std::string folder_;
  Result<Mirror> mirror_;
  FileDescriptor turn_;
  Clock* clock_;
};

}  // namespace env_vault
