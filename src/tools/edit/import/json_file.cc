#include <algorithm>
#include <charconv>

#include "base/printable.h"
#include "base/text.h"
#include "settings/name_filter.h"
#include "tools/edit/import/scanner.h"
#include "tools/edit/import/settings_file.h"

namespace env_vault {
namespace {

constexpr size_t kMaxNumberBytes = 400;  // Room for any double, written out.

bool IsJsonObject(const Json& value) { return value.type == Json::Type::kObject; }

FileError EntryError(const Json& entry, std::string_view problem) {
  return {Concat("entry ", Quoted(entry.name), " ", problem)};
}

FileError SyntaxError(std::string_view text, const JsonError& error) {
  const std::string problem = Concat("the file ", error.message);
  if (!error.offset) return {problem};
  Scanner scanner(text.substr(0, *error.offset));
  while (!scanner.AtEnd()) scanner.Take();
  return scanner.Reject(problem);
}

std::string SignificantDigits(std::string_view number) {
  std::string digits(Trim(number.substr(0, number.find_first_of("eE")), "-0."));
  std::erase(digits, '.');
  return digits;
}

// NCCL would stop reading an integer at a point or an exponent.
FileResult<WipedText> PlainNumber(const Json& entry) {
  const std::string_view written = entry.text.view();
  const std::string digits = SignificantDigits(written);
  if (digits.empty()) return WipedText("0");
  if (written.find_first_of("eE") == std::string_view::npos) {
    const std::string_view whole = written.substr(0, written.find('.'));
    return WipedText(Trim(written.substr(whole.size()), ".0").empty() ? whole : written);
  }
  long double number = 0;  // Wide enough for every 64-bit integer.
  char plain[kMaxNumberBytes];
  const auto read = std::from_chars(written.data(), written.data() + written.size(), number);
  const auto wrote = std::to_chars(plain, std::end(plain), number, std::chars_format::fixed);
  if (read.ec != std::errc() || wrote.ec != std::errc())
    return EntryError(entry, "is a number out of range; write it as a string");
  const std::string_view text(plain, wrote.ptr);
  if (SignificantDigits(text) == digits) return WipedText(text);
  return EntryError(entry, "is a number that would be rounded; write it without an exponent");
}

FileResult<WipedText> TextOfEntry(const Json& entry) {
  switch (entry.type) {
    case Json::Type::kString:
      return entry.text;
    case Json::Type::kNumber:
      return PlainNumber(entry);
    case Json::Type::kBoolean:
      return WipedText(entry.text.view() == "true" ? "1" : "0");
    case Json::Type::kNull:
      return EntryError(entry, "is null; remove it, or give it a string");
    case Json::Type::kArray:
      return EntryError(entry, "is an array; write it as one string");
    case Json::Type::kObject:
      break;
  }
  return EntryError(entry, "is an object; settings are one flat object of strings");
}

// The tests below need an object as a value, which no flat secret has, whatever its names.
bool IsKv2Version(const Json& value) {
  return value.children.size() == 2 && IsJsonObject(value["metadata"]) &&
         std::ranges::any_of(value.children, [](const Json& member) {
           return member.name == "data" &&
                  (IsJsonObject(member) || member.type == Json::Type::kNull);
         });
}

bool IsVaultReply(const Json& root) {
  // A name with a capital is a setting, which unwrapping would drop.
  const auto is_setting = [](const Json& member) { return ToLower(member.name) != member.name; };
  if (!IsJsonObject(root["data"]) || std::ranges::any_of(root.children, is_setting)) return false;
  return root["request_id"].type == Json::Type::kString ||
         root["lease_duration"].type == Json::Type::kNumber || IsKv2Version(root["data"]);
}

FileResult<Payload> PayloadOfObject(const Json& object, std::string_view text, Origins& origins) {
  Payload payload;
  Scanner scanner(text);
  for (const Json& entry : object.children) {
    while (text.size() - scanner.rest().size() < entry.source_offset) scanner.Take();
    origins.emplace(entry.name, Origin{scanner.line()});
    if (!IsVariableName(entry.name.substr(0, entry.name.find('@')))) {
      return EntryError(entry, "is no variable name; use letters, digits and _, no digit first");
    }
    const FileResult<WipedText> value = TextOfEntry(entry);
    RETURN_IF_ERROR(value);
    if (const Entry* earlier = payload.Find(entry.name)) {
      if (earlier->value.view() == value->view()) continue;
      return EntryError(entry,
                        "is given twice, with different values; the JSON plugin would take the "
                        "first and Vault the last, so remove one");
    }
    if (Status status = payload.Add(entry.name, value->view()); !status.ok())
      return FileError{status.error().message};
  }
  return payload;
}

}  // namespace

FileResult<Payload> ReadJsonFile(std::string_view text, Origins& origins) {
  const Result<Json, JsonError> root = ParseJsonWithErrorOffset(text);
  if (!root.ok()) return SyntaxError(text, root.error());
  if (!IsJsonObject(*root)) {
    return FileError{"the file is a JSON array; settings are one flat object of strings"};
  }
  const Json& secret = IsVaultReply(*root) ? (*root)["data"] : *root;
  if (!IsKv2Version(secret)) return PayloadOfObject(secret, text, origins);
  if (IsJsonObject(secret["data"])) return PayloadOfObject(secret["data"], text, origins);
  return FileError{
      "this version of the secret is deleted; read another with `vault kv get -version`"};
}

}  // namespace env_vault
