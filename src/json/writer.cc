#include "json/writer.h"

#include <rapidjson/prettywriter.h>

#include "json/wiping_stack.h"

namespace env_vault {

// Also RapidJSON's output stream.
struct JsonWriter::Impl {
  using Ch = char;
  using Utf8 = rapidjson::UTF8<>;
  void Put(char byte) { text.Append(byte); }
  void Flush() {}

  template <typename Step>
  void Write(Step step) {
    style == Style::kCompact ? step(compact) : step(indented);
  }

  Style style = Style::kCompact;
  Secret text;
  rapidjson::Writer<Impl, Utf8, Utf8, WipingStackAllocator> compact{*this};
  rapidjson::PrettyWriter<Impl, Utf8, Utf8, WipingStackAllocator> indented{*this};
};

JsonWriter::JsonWriter(Style style) : impl_(std::make_unique<Impl>()) {
  impl_->style = style;
  impl_->indented.SetIndent(' ', 2);
}

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::BeginObject() {
  impl_->Write([](auto& writer) { writer.StartObject(); });
  return *this;
}

JsonWriter& JsonWriter::EndObject() {
  impl_->Write([](auto& writer) { writer.EndObject(); });
  return *this;
}

JsonWriter& JsonWriter::BeginArray() {
  impl_->Write([](auto& writer) { writer.StartArray(); });
  return *this;
}

JsonWriter& JsonWriter::EndArray() {
  impl_->Write([](auto& writer) { writer.EndArray(); });
  return *this;
}

JsonWriter& JsonWriter::String(std::string_view text) {
  impl_->Write([&](auto& writer) {
    writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
  });
  return *this;
}

JsonWriter& JsonWriter::Number(int64_t number) {
  impl_->Write([&](auto& writer) { writer.Int64(number); });
  return *this;
}

JsonWriter& JsonWriter::Boolean(bool value) {
  impl_->Write([&](auto& writer) { writer.Bool(value); });
  return *this;
}

JsonWriter& JsonWriter::Null() {
  impl_->Write([](auto& writer) { writer.Null(); });
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) { return String(name); }

const Secret& JsonWriter::text() const { return impl_->text; }

}  // namespace env_vault
