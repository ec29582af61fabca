#pragma once

#include <string_view>

#include "base/wiping.h"
#include "cli/lint/finding.h"

namespace env_vault {

// Holds a text parameter's value to the grammar that parameters.tsv names for it.
Problem BreaksGrammar(std::string_view grammar, const WipedText& value, bool is_rccl);

// Gives one text for all values that the reader takes alike, or nothing for one that it takes as
// unset.
std::optional<std::string> MeaningOfText(std::string_view grammar, const std::string& value,
                                         bool is_rccl);

}  // namespace env_vault
