#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mirror/format.h"
#include "settings/environment.h"

namespace env_vault {

// A mirror, as it was when its index was read. An error names the file and the cause.
class Mirror {
 public:
  using Test = std::function<bool(const Copy&)>;

  static Result<Mirror> Open(const std::string& folder);

  const MirrorIndex& index() const { return index_; }

  // Gives null for a secret that the mirror does not keep.
  const MirroredSecret* Find(std::string_view full_path, bool accept_api_form) const;

  Result<Copy> Read(const MirroredSecret& secret, int64_t number) const;

  // Takes from each sequence, the newest first, the last copy that `is_early`, and gives the first
  // of those that `fits`. It reads about 2 log2(N) files for a copy that has N after it.
  Result<std::optional<Layer>> Search(const MirroredSecret& secret, const Test& is_early,
                                      const Test& fits) const;

 private:
  Mirror(std::string folder, MirrorIndex index)
      : folder_(std::move(folder)), index_(std::move(index)) {}

  std::string folder_;
  MirrorIndex index_;
};

bool NamesMirror(const Environment& settings);

// Reads a file that `sync` may replace meanwhile. An error gives the cause alone.
Result<WipedText> ReadMirrorFile(const std::string& path);

}  // namespace env_vault
