#include "tools/explain/wording.h"

#include <algorithm>
#include <array>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "settings/secret_path.h"

namespace env_vault {
namespace {

std::string AsShown(const std::optional<std::string>& value) {
  if (!value) return "(unset)";
  const std::string text = Printable(*value, 120);
  return text.empty() || Trim(text) != text ? Concat("\"", text, "\"") : text;
}

}  // namespace

std::string_view NameOf(State state) {
  return std::array{"ok", "DIFFERS", "UNSURE", "FAULT"}[static_cast<size_t>(state)];
}

std::string Painted(State state) {
  if (state == State::kOk) return Paint(NameOf(state), Colour::kGreen);
  return Paint(NameOf(state), state == State::kFault ? Colour::kRed : Colour::kYellow);
}

std::string DescribeLayer(const LayerSeen& layer) {
  return Printable(FormatSecretPath({layer.path, layer.version}));
}

std::string DescribeLayers(const std::vector<LayerSeen>& layers) {
  std::vector<std::string> names(layers.size());
  std::ranges::transform(layers, names.begin(), DescribeLayer);
  return names.empty() ? "no secret" : Join(names, ",");
}

std::string DescribeUncompared(const std::vector<std::string_view>& names) {
  if (names.empty()) return "";
  return Concat(
      "Not compared, since records hide their values: ", Printable(Join(names, ", "), 2000), "\n");
}

std::string ValueOf(const Given* given) {
  if (given == nullptr) return AsShown(std::nullopt);
  return Concat(given->is_secret ? kMasked : AsShown(given->value),
                given->by_getenv ? Concat(" but by getenv ", AsShown(*given->by_getenv)) : "");
}

std::string SourceOf(const Given& given) {
  std::string source = given.source;
  if (!given.condition.empty()) source += Concat(" [", given.condition.substr(1), "]");
  return Printable(given.locked ? source + ", locked" : source);
}

std::string ValueAndSource(const Given* given) {
  return ValueOf(given) + (given == nullptr ? "" : " from " + SourceOf(*given));
}

Json ValueAsJson(const Given* given) {
  return given != nullptr && given->value ? AsJsonString(*given->value) : Json();
}
Json SourceAsJson(const Given* given) {
  return given == nullptr ? Json() : AsJsonString(given->source);
}

}  // namespace env_vault
