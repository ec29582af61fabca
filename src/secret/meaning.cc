#include "secret/meaning.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include "base/text.h"

namespace env_vault {
namespace {

constexpr int64_t kMostChannels = 64;

std::optional<int64_t> ReadAsNccl(const char* value) {
  errno = 0;
  const int64_t number = strtoll(value, nullptr, 0);
  return *value == '\0' || errno == ERANGE ? std::nullopt : std::optional(number);
}

// Gives the words that one group allows, in the order of `words`.
std::vector<std::string_view> Chosen(std::string_view group, std::string_view words) {
  const std::string_view list = group.substr(group.find(':') + 1);
  const bool excludes = list.starts_with('^');
  const std::vector<std::string_view> listed = Split(list.substr(excludes ? 1 : 0), ',');
  std::vector<std::string_view> chosen = Split(words, '|');
  std::erase_if(chosen,
                [&](auto word) { return (std::ranges::count(listed, word) > 0) == excludes; });
  return chosen;
}

}  // namespace

bool LeavesItToOlderName(std::optional<std::string_view> newer) {
  return ReadAsNccl(std::string(newer.value_or("")).c_str()).value_or(-2) == -2;
}

std::optional<int64_t> MeaningOfInteger(const Parameter& parameter, const char* value,
                                        bool is_rccl) {
  const std::optional<int64_t> read = ReadAsNccl(value);
  if (!read) return std::nullopt;
  int64_t number = *read;
  const std::string_view rule = parameter.value_rule;
  const bool is_switch = rule.ends_with(":off") || rule.ends_with(":on");
  if (is_switch) number = (rule.ends_with(":on") ? number != 0 : number == 1) ? 1 : 0;
  if (parameter.name.ends_with("_CTAS") && number <= 0) return std::nullopt;
  if (rule.ends_with(":channels") && !is_rccl) number = std::min(number, kMostChannels);
  // RCCL has defaults of its own, and tunes some names only while they are unset.
  const bool is_default = (is_switch || !is_rccl) && IsListedAsUnset(parameter, number);
  return is_default ? std::nullopt : std::optional(number);
}

bool IsListedAsUnset(const Parameter& parameter, int64_t number) {
  return std::ranges::count(Split(parameter.as_unset, ','), Concat(number)) > 0;
}

std::string MeaningOfChoices(std::string_view value, std::string_view words) {
  const std::string lower = ToLower(value);
  std::vector<std::string> groups;
  for (const std::string_view group : Split(lower, ';'))
    groups.push_back(Concat(group.substr(0, group.find(':') + 1), Join(Chosen(group, words), ",")));
  return Join(groups, ";");
}

}  // namespace env_vault
