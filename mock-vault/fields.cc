#include "mock-vault/fields.h"

#include <rapidjson/reader.h>

namespace mock_vault {
namespace {

struct FieldCollector : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, FieldCollector> {
  using Size = rapidjson::SizeType;

  bool Key(const char* text, Size size, bool) {
    key.assign(text, size);
    if (depth == 1) outer_key = key;
    return true;
  }
  bool String(const char* text, Size size, bool) {
    if (depth == 1) fields[key].assign(text, size);
    if (depth == 2) inner_fields[outer_key][key].assign(text, size);
    return true;
  }
  bool RawNumber(const char* text, Size size, bool copy) {
    return depth != 2 || String(text, size, copy);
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
  std::map<std::string, Data> inner_fields;
  std::string key;
  std::string outer_key;
  int depth = 0;
};

bool Collect(const std::string& body, FieldCollector& collector) {
  constexpr unsigned kFlags =
      rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::MemoryStream stream(body.data(), body.size());
  return !rapidjson::Reader().Parse<kFlags>(stream, collector).IsError();
}

}  // namespace

std::optional<Data> ParseFields(const std::string& body) {
  FieldCollector collector;
  if (!body.empty() && !Collect(body, collector)) return std::nullopt;
  return collector.fields;
}

std::optional<KvWrite> ParseKvWrite(const std::string& body) {
  FieldCollector collector;
  if (!Collect(body, collector) || !collector.inner_fields.contains("data")) return std::nullopt;
  const std::string& cas = collector.inner_fields["options"]["cas"];
  return KvWrite{collector.inner_fields["data"],
                 cas.empty() ? std::nullopt : std::optional(strtol(cas.c_str(), nullptr, 10))};
}

}  // namespace mock_vault
