#include "base/json.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>

#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

// Recursive parsing overflows the stack on deep input, and converting numbers crashes RapidJSON
// 1.1.0 on extreme exponents (CVE-2024-38517).
constexpr unsigned kParseFlags =
    rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;

// The parser's stack holds decoded values. RapidJSON does not check for null, so this throws.
struct WipingStack {
  static void Free(void* memory) { WipeAndFree(memory); }
  static void* Realloc(void* old, size_t /*old_size*/, size_t size) {
    if (void* fresh = ReallocateWiping(old, size)) return fresh;
    throw std::bad_alloc();
  }
};

using Utf8 = rapidjson::UTF8<>;

class TreeBuilder : public rapidjson::BaseReaderHandler<Utf8, TreeBuilder> {
 public:
  explicit TreeBuilder(const rapidjson::MemoryStream& stream) : stream_(stream) {}

  Json& root() { return root_; }
  const std::string& limit_passed() const { return limit_passed_; }

  bool Null() { return Add(Json::Type::kNull, "") != nullptr; }
  bool Bool(bool value) { return Add(Json::Type::kBoolean, value ? "true" : "false") != nullptr; }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return Add(Json::Type::kNumber, {text, size}) != nullptr;
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return Add(Json::Type::kString, {text, size}) != nullptr;
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    name_.assign(text, size);
    return true;
  }
  bool StartObject() { return Open(Json::Type::kObject); }
  bool StartArray() { return Open(Json::Type::kArray); }
  bool EndObject(rapidjson::SizeType /*count*/) { return Close(); }
  bool EndArray(rapidjson::SizeType /*count*/) { return Close(); }

 private:
  struct Container {
    Json* value;  // Stable, because its parent gets no further child while it is open.
    size_t start;
  };

  Json* Add(Json::Type type, std::string_view text) {
    if (++values_ > kMaxJsonValues) {
      limit_passed_ = Concat("has more than ", kMaxJsonValues, " entries and values");
      return nullptr;
    }
    Json& value = open_.empty() ? root_ : open_.back().value->children.emplace_back();
    value.type = type;
    value.source_offset = stream_.Tell();
    value.name.swap(name_);
    value.text.Append(text);
    return &value;
  }

  bool Open(Json::Type type) {
    if (open_.size() == kMaxJsonDepth) {
      limit_passed_ = Concat("is nested more than ", kMaxJsonDepth, " levels deep");
      return false;
    }
    Json* value = Add(type, "");
    // `explain` parses hundreds of thousands of short records.
    if (value == &root_) root_.children.reserve(16);
    if (value != nullptr) open_.push_back({value, stream_.Tell()});
    return value != nullptr;
  }

  bool Close() {
    open_.back().value->source_bytes = stream_.Tell() - open_.back().start + 1;
    open_.pop_back();
    return true;
  }

  const rapidjson::MemoryStream& stream_;
  Json root_;
  std::vector<Container> open_;
  std::string name_;
  size_t values_ = 0;
  std::string limit_passed_;
};

JsonError NotJson(size_t offset, std::string_view reason) {
  return {{ErrorKind::kBadReply,
           Concat("is not valid JSON (byte ", offset, ": ", Trim(reason, "."), ")")},
          offset};
}

template <typename Writer>
bool Write(const Json& value, Writer& writer) {
  const auto string = [&](std::string_view text) {
    return writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  };
  const bool is_object = value.type == Json::Type::kObject;
  if (value.type == Json::Type::kNull) return writer.Null();
  if (value.type == Json::Type::kString) return string(value.text.view());
  if (!is_object && value.type != Json::Type::kArray) {
    return writer.RawValue(value.text.c_str(), value.text.size(), rapidjson::kNumberType);
  }
  is_object ? writer.StartObject() : writer.StartArray();
  for (const Json& child : value.children) {
    if (is_object) string(child.name);
    Write(child, writer);
  }
  return is_object ? writer.EndObject() : writer.EndArray();
}

}  // namespace

Json Json::String(std::string_view text) { return {Type::kString, "", WipedText(text)}; }
Json Json::Number(int64_t number) { return {Type::kNumber, "", WipedText(Concat(number))}; }
Json Json::Boolean(bool value) { return {Type::kBoolean, "", WipedText(value ? "true" : "false")}; }

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object{Type::kObject};
  for (const auto& [member, value] : members) object.Add(value, member);
  return object;
}

void Json::Add(Json child, std::string_view member) {
  child.name = member;
  children.push_back(std::move(child));
}

const Json& Json::operator[](std::string_view member) const {
  if (type == Type::kObject) {
    for (const Json& child : children) {
      if (child.name == member) return child;
    }
  }
  static const Json missing;
  return missing;
}

std::optional<int64_t> Json::AsCount() const {
  return type == Type::kNumber ? ParseDecimal(text.view()) : std::nullopt;
}

Json AsJsonString(std::string_view text) {
  return IsValidUtf8(text) ? Json::String(text) : Json::String(Printable(text, SIZE_MAX));
}

Json NumberOrNull(std::optional<int64_t> number) { return number ? Json::Number(*number) : Json(); }
Json StringOrNull(std::string_view text) { return text.empty() ? Json() : AsJsonString(text); }

Result<Json> ParseJson(std::string_view text) {
  Result<Json, JsonError> json = ParseJsonWithErrorOffset(text);
  RETURN_IF_ERROR(json);
  return std::move(*json);
}

Result<Json, JsonError> ParseJsonWithErrorOffset(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeBuilder builder(stream);
  rapidjson::GenericReader<Utf8, Utf8, WipingStack> reader;
  const rapidjson::ParseResult result = reader.Parse<kParseFlags>(stream, builder);
  if (!builder.limit_passed().empty())
    return JsonError{{ErrorKind::kBadReply, builder.limit_passed()}, std::nullopt};
  if (result.IsError()) {
    return NotJson(result.Offset(), result.Offset() == text.size()
                                        ? "it ends too soon"
                                        : rapidjson::GetParseError_En(result.Code()));
  }
  // RapidJSON takes a NUL for the end of the input.
  if (stream.Tell() != text.size()) return NotJson(stream.Tell(), "junk after the end");
  return std::move(builder.root());
}

WipedText CompactJson(const Json& value) {
  WipedText text;
  rapidjson::Writer<WipedText, Utf8, Utf8, WipingStack> writer(text);
  Write(value, writer);
  return text;
}

WipedText IndentedJson(const Json& value) {
  WipedText text;
  rapidjson::PrettyWriter<WipedText, Utf8, Utf8, WipingStack> writer(text);
  Write(value, writer.SetIndent(' ', 2));
  return std::move(text.Append('\n'));
}

}  // namespace env_vault
