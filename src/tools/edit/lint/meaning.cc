#include "tools/edit/lint/meaning.h"

#include "base/text.h"
#include "secret/meaning.h"
#include "tools/edit/lint/grammars.h"

namespace env_vault {

std::optional<std::string> MeaningOf(std::string_view name, const char* value, bool is_rccl) {
  const Parameter* parameter = FindParameter(name);
  if (parameter != nullptr && parameter->reader == Reader::kNcclInteger) {
    const std::optional<int64_t> number = MeaningOfInteger(*parameter, value, is_rccl);
    return number ? std::optional(Concat(*number)) : std::nullopt;
  }
  if (parameter == nullptr || parameter->value_rule.empty()) return value;
  return MeaningOfText(parameter->value_rule, value, is_rccl);
}

}  // namespace env_vault
