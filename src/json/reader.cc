#include "json/reader.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "base/text.h"
#include "json/wiping_stack.h"

namespace env_vault {
namespace {

// Recursive parsing overflows the stack on deep input, and converting numbers crashes RapidJSON
// 1.1.0 on extreme exponents (CVE-2024-38517).
constexpr unsigned kParseFlags =
    rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;

class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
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
    Json* value;  // Stays valid: its parent gets no further child while it is open.
    size_t start;
  };

  Json* Add(Json::Type type, std::string_view text) {
    if (++values_ > kMaxJsonValues) {
      limit_passed_ = Concat("has more than ", kMaxJsonValues, " entries and values");
      return nullptr;
    }
    Json& value = open_.empty() ? root_ : open_.back().value->children.emplace_back();
    value.type = type;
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

Error NotJson(size_t offset, std::string_view reason) {
  return {ErrorKind::kBadReply,
          Concat("is not valid JSON (byte ", offset, ": ", Trim(reason, "."), ")")};
}

}  // namespace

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

Result<Json> ParseJson(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeBuilder builder(stream);
  rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, WipingStackAllocator> reader;
  const rapidjson::ParseResult result = reader.Parse<kParseFlags>(stream, builder);
  if (!builder.limit_passed().empty()) return Error{ErrorKind::kBadReply, builder.limit_passed()};
  if (result.IsError()) {
    return NotJson(result.Offset(), result.Offset() == text.size()
                                        ? "it ends too soon"
                                        : rapidjson::GetParseError_En(result.Code()));
  }
  // RapidJSON takes a NUL for the end of the input.
  if (stream.Tell() != text.size()) return NotJson(stream.Tell(), "junk after the end");
  return std::move(builder.root());
}

}  // namespace env_vault
