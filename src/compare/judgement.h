#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace env_vault {

inline constexpr std::string_view kAgree = "agree", kDiffer = "differ", kUnchecked = "unchecked";

// What one rank makes of the tags of a communicator.
struct Judgement {
  std::string_view verdict;
  std::string reason;  // What was left unchecked, and why.
  // The text for the user, if the ranks differ in their values, or else in their versions.
  std::string message;
  bool is_logged = true;  // False for all but a few ranks, where each has the same to say.
};

// How a rank presents itself in a message.
struct Introduction {
  std::string host;
  std::string layers;  // "secret/nccl@7", or empty if the secret was not read.
  std::string values;  // The compared values with their sources, or empty if all are unset.
  bool has_records = false;
};

// `numbers` has what each rank sent. That of `rank` is a tag.
Judgement Judge(const std::vector<int32_t>& numbers, int rank, const Introduction& self);

}  // namespace env_vault
