#include "mock-vault/target.h"

#include <charconv>
#include <utility>

namespace mock_vault {
namespace {

std::pair<std::string_view, std::string_view> SplitAt(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

// cpp-httplib's own decoding lets a malformed escape through, which Vault refuses.
std::optional<std::string> PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      if (text.size() - i < 3) return std::nullopt;
      const char* digits = &text[i + 1];
      if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace

std::optional<Target> ParseTarget(std::string_view text) {
  auto [raw_path, query] = SplitAt(text, '?');
  const auto path = PercentDecoded(raw_path);
  if (!path) return std::nullopt;
  Target target{*path};
  while (!query.empty()) {
    const auto [parameter, rest] = SplitAt(query, '&');
    const auto [raw_name, raw_value] = SplitAt(parameter, '=');
    const auto name = PercentDecoded(raw_name);
    const auto value = PercentDecoded(raw_value);
    if (!name || !value) return std::nullopt;
    target.query.emplace(*name, *value);
    query = rest;
  }
  return target;
}

}  // namespace mock_vault
