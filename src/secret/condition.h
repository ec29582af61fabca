#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "settings/facts.h"

namespace env_vault {

struct Condition {
  Fact fact;
  std::string_view pattern;
};

// An entry named NAME@fact:pattern, with one such suffix or more, is a value of NAME where all
// hold.
struct EntryName {
  std::string_view plain;
  std::vector<Condition> conditions;
};

// Any other name is plain as a whole. The result points into `name`.
EntryName SplitEntryName(std::string_view name);

// A fact that is not known matches nothing.
bool Holds(const Condition& condition, const Facts& facts);

// Of two entries that apply, the one with the greater strength wins.
std::vector<int64_t> StrengthOf(const std::vector<Condition>& conditions);

}  // namespace env_vault
