#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace env_vault {

// A reason to think that an entry or a setting will not do what its author meant.
struct Finding {
  std::string_view code;  // Stable, since scripts match on it.
  std::string name;
  std::string message;  // The rest of a sentence that starts with the name. Quotes no value.
};

// A rule's finding, whose name the caller fills in.
using Problem = std::optional<Finding>;

inline constexpr std::string_view kFindingCodes[] = {
    "bad-condition",  "bad-value",       "conflict",       "displaced-plugin",
    "empty-secret",   "misread-integer", "nccl-failed",    "never-asked",
    "not-a-setting",  "not-on-node",     "out-of-range",   "overrides-environment",
    "own-setting",    "splits-ranks",    "stale-mirror",   "stray-characters",
    "too-early",      "unknown-name",    "unused-pin",     "will-expire",
    "unmatched-node", "not-for-conf",    "not-for-mirror", "short-delay"};

// Starts the message about a variable that is no entry.
inline constexpr std::string_view kOutsideTheSecret = "in the environment or nccl.conf ";

Finding WillExpire(const std::string& secret, WallTime time);

// Gives "NAME message [code]".
std::string Describe(const Finding& finding);

// Each of `ignored` is CODE, or CODE:NAME. A plain name covers its entries with conditions too.
void DropIgnored(const std::vector<std::string>& ignored, std::vector<Finding>& findings);

}  // namespace env_vault
