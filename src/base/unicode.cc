#include "base/unicode.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace env_vault {

size_t Utf8CharacterLength(std::string_view text) {
  rapidjson::MemoryStream in(text.data(), text.size());
  unsigned code = 0;
  return rapidjson::UTF8<>::Decode(in, &code) ? in.Tell() : 0;
}

bool IsValidUtf8(std::string_view text) {
  while (const size_t length = Utf8CharacterLength(text)) text.remove_prefix(length);
  return text.empty();
}

WipedText DecodeText(std::string_view bytes) {
  const char* const start = bytes.data();
  if (start == nullptr) return {};
  rapidjson::MemoryStream raw(start, bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> in(raw);
  if (in.GetType() == rapidjson::kUTF8) return WipedText(bytes.substr(in.HasBOM() ? 3 : 0));
  using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  WipedText text;
  bool decodes = bytes.size() % 2 == 0;
  while (decodes && in.Peek() != 0) decodes = ToUtf8::Transcode(in, text);
  return decodes && raw.Tell() == bytes.size() ? std::move(text) : WipedText(bytes);
}

}  // namespace env_vault
