#pragma once

#include <string_view>

#include "base/wiping.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {

// Holds a text parameter's value to the grammar that parameters.tsv names for it.
Problem BreaksGrammar(std::string_view grammar, const WipedText& value, bool is_rccl);

// As MeaningOf.
std::optional<std::string> MeaningOfText(std::string_view grammar, const std::string& text,
                                         bool is_rccl);

}  // namespace env_vault
