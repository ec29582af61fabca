#include "tools/edit/import/wrapped_tail.h"

#include "base/text.h"

namespace env_vault {
namespace {

// With the two characters of its form for URLs.
constexpr std::string_view kBase64 =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
constexpr std::string_view kCapitals = kBase64.substr(0, 26);
constexpr std::string_view kSmallLetters = kBase64.substr(26, 26);
constexpr size_t kShortestWrappedLine = 40;
constexpr size_t kShortestWholeKey = 20;

bool HasBothCases(std::string_view text) {
  return text.find_first_of(kCapitals) != std::string_view::npos &&
         text.find_first_of(kSmallLetters) != std::string_view::npos;
}

}  // namespace

bool IsWrappedTail(std::string_view text, std::string_view previous) {
  const std::string_view digits = text.substr(0, text.find('='));
  const std::string_view padding = text.substr(digits.size());
  if (digits.empty() || digits.find_first_not_of(kBase64) != std::string_view::npos ||
      !Contains("==", padding))
    return false;
  const bool is_in_fours = text.size() % 4 == 0;
  const bool reads_as_name = !HasBothCases(digits) && (Contains(digits, "_") || !is_in_fours);
  if (reads_as_name || digits.starts_with("OMPI_") || digits.starts_with("PMIX_")) return false;
  const std::string_view run = previous.substr(previous.find_last_not_of(kBase64) + 1);
  return padding == "==" || (run.size() >= kShortestWrappedLine && HasBothCases(run)) ||
         (text.size() >= kShortestWholeKey && is_in_fours && HasBothCases(digits) &&
          !padding.empty());
}

}  // namespace env_vault
