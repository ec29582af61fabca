#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "secret/parameters.h"

// What NCCL makes of a value, so that two spellings of one setting compare equal.
namespace env_vault {

// The words of NCCL_ALGO and NCCL_PROTO.
inline constexpr std::string_view kAlgorithms =
    "tree|ring|collnetdirect|collnetchain|nvls|nvlstree|pat";
inline constexpr std::string_view kProtocols = "ll|ll128|simple";

// Pairs of an older and a newer name for one parameter.
inline constexpr std::pair<std::string_view, std::string_view> kOlderNames[] = {
    {"NCCL_MIN_NRINGS", "NCCL_MIN_NCHANNELS"}, {"NCCL_MAX_NRINGS", "NCCL_MAX_NCHANNELS"}};

// Says whether the older name counts, given the value of the newer one.
bool LeavesItToOlderName(std::optional<std::string_view> newer);

// Gives the number that the library acts on, or nothing if that is as if it were unset.
std::optional<int64_t> MeaningOfInteger(const Parameter& parameter, const char* value,
                                        bool is_rccl);

bool IsListedAsUnset(const Parameter& parameter, int64_t number);

// Spells out which of `words` each group of a value allows: "^LL;allreduce:simple" gives
// "ll128,simple;allreduce:simple".
std::string MeaningOfChoices(std::string_view value, std::string_view words);

}  // namespace env_vault
