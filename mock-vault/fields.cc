#include "mock-vault/fields.h"

#include <rapidjson/reader.h>

namespace mock_vault {
namespace {

struct FieldCollector : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, FieldCollector> {
  using Size = rapidjson::SizeType;

  bool Key(const char* text, Size size, bool) {
    key.assign(text, size);
    return true;
  }
  bool String(const char* text, Size size, bool) {
    if (depth == 1) fields[key].assign(text, size);
    return true;
  }
  bool StartObject() { return Nest(1); }
  bool StartArray() { return Nest(2); }  // So that no element counts as a member.
  bool EndObject(Size) { return Nest(-1); }
  bool EndArray(Size) { return Nest(-2); }
  bool Nest(int change) {
    depth += change;
    return true;
  }

  Data fields;
  std::string key;
  int depth = 0;
};

}  // namespace

std::optional<Data> ParseFields(const std::string& body) {
  if (body.empty()) return Data{};
  constexpr unsigned kFlags =
      rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  FieldCollector collector;
  rapidjson::MemoryStream stream(body.data(), body.size());
  if (rapidjson::Reader().Parse<kFlags>(stream, collector).IsError()) return std::nullopt;
  return collector.fields;
}

}  // namespace mock_vault
