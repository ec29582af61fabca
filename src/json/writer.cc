#include "json/writer.h"

#include <rapidjson/prettywriter.h>

#include "json/wiping_stack.h"

namespace env_vault {

// Also RapidJSON's output stream.
struct JsonWriter::Impl {
  using Ch = char;
  void Put(char byte) { text.Append(byte); }
  void Flush() {}

  Secret text;
  rapidjson::PrettyWriter<Impl, rapidjson::UTF8<>, rapidjson::UTF8<>, WipingStackAllocator> writer{
      *this};
};

JsonWriter::JsonWriter() : impl_(std::make_unique<Impl>()) { impl_->writer.SetIndent(' ', 2); }
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::BeginObject() {
  impl_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::EndObject() {
  impl_->writer.EndObject();
  return *this;
}

JsonWriter& JsonWriter::BeginArray() {
  impl_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::EndArray() {
  impl_->writer.EndArray();
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) { return String(name); }

JsonWriter& JsonWriter::String(std::string_view text) {
  impl_->writer.String(text.empty() ? "" : text.data(),
                       static_cast<rapidjson::SizeType>(text.size()));
  return *this;
}

JsonWriter& JsonWriter::Number(int64_t number) {
  impl_->writer.Int64(number);
  return *this;
}

JsonWriter& JsonWriter::Boolean(bool value) {
  impl_->writer.Bool(value);
  return *this;
}

JsonWriter& JsonWriter::Null() {
  impl_->writer.Null();
  return *this;
}

const Secret& JsonWriter::text() const { return impl_->text; }

}  // namespace env_vault
