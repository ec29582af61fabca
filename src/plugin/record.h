#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "json/json.h"
#include "load/load.h"
#include "snapshot/resolve.h"

namespace env_vault {

// A record is one line of JSON, which docs/explain.md describes. Users keep records, so a member
// may be added, but none may change without a new format version. Nothing here decides anything,
// and nothing here writes a value that is not public.

inline constexpr std::string_view kRecordMember = "nccl_env_vault";  // It comes first.
inline constexpr int64_t kRecordVersion = 1;

// This is what came of an init.
struct InitReport {
  Duration took;
  std::string library;
  const LoadResult& load;
  const Result<Resolution>& applied;
  bool failed;  // The host was given an error.
  const Environment& environment;
  const Environment* next;  // It has the NEXT plugin's answers, if there is one.
};

Json InitRecord(const InitReport& report);
Json FinalizeRecord(const Launch& launch, const std::vector<std::string_view>& never_asked);

// Gives the name that records have for this node.
std::string HostName();

}  // namespace env_vault
