#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "secret/snapshot.h"

// The files of a mirror, as docs/mirror.md describes them. Readers of other releases use them, so
// any change but a new member needs a new format number.
namespace env_vault {

inline constexpr char kIndexFile[] = "index.json";
inline constexpr char kCopiesFolder[] = "versions";
inline constexpr size_t kMaxMirrorFileBytes = 8 << 20;

// How far the clock of a node, or of `sync`, may be off.
inline constexpr Duration kMirrorClockSlack = std::chrono::seconds(30);
// NFS may hide a new file for 60 s.
inline constexpr Duration kDefaultMirrorDelay = std::chrono::seconds(60) + kMirrorClockSlack;

struct MirroredSecret {
  std::string name;  // MOUNT/NAME.
  std::string mount;
  int64_t copies = 0;  // The files that belong to the mirror are numbered from 1 to this.
};

using MirrorIndex = std::vector<MirroredSecret>;

// One version of a secret.
struct Copy {
  Layer layer;
  int64_t number = 0;
  // The first copy of its sequence, within which versions rise and their times of counting never
  // fall.
  int64_t sequence_start = 0;
  WallTime copied;  // A copy of 0.3.0 does not say, and gets its time of counting.
};

// The path of a copy, within the mirror's folder.
std::string FileOfCopy(const MirroredSecret& secret, int64_t number);

std::string FormatIndex(const MirrorIndex& index);
std::string FormatCopy(const Copy& copy);

// An error gives the cause alone.
Result<MirrorIndex> ParseIndex(std::string_view text);
Result<Copy> ParseCopy(std::string_view text, const MirroredSecret& secret, int64_t number);

}  // namespace env_vault
