#include "real/support/flat_json.h"

#include <rapidjson/reader.h>

#include <stdexcept>
#include <vector>

namespace test_support {
namespace {

class Flattener : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Flattener> {
 public:
  using Size = rapidjson::SizeType;

  bool Null() { return Add("null"); }
  bool Bool(bool value) { return Add(value ? "true" : "false"); }
  bool String(const char* text, Size size, bool) { return Add({text, size}); }  // Numbers too.
  bool Key(const char* text, Size size, bool) {
    levels_.back().key.assign(text, size);
    return true;
  }
  bool StartObject() { return Enter(false); }
  bool StartArray() { return Enter(true); }
  bool EndObject(Size) { return Leave(); }
  bool EndArray(Size) { return Leave(); }

  const FlatJson& scalars() const { return scalars_; }

 private:
  struct Level {
    std::string prefix;
    bool is_array;
    std::string key;
    int index = 0;
  };

  std::string NextPath() {
    if (levels_.empty()) return "";
    Level& level = levels_.back();
    return level.prefix + (level.is_array ? std::to_string(level.index++) : level.key);
  }
  bool Add(const std::string& value) {
    scalars_.emplace(NextPath(), value);
    return true;
  }
  bool Enter(bool is_array) {
    levels_.push_back({levels_.empty() ? "" : NextPath() + ".", is_array});
    return true;
  }
  bool Leave() {
    levels_.pop_back();
    return true;
  }

  std::vector<Level> levels_;
  FlatJson scalars_;
};

}  // namespace

FlatJson FlattenJson(const std::string& text) {
  Flattener flattener;
  rapidjson::MemoryStream stream(text.data(), text.size());
  if (rapidjson::Reader()
          .Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, flattener)
          .IsError()) {
    throw std::runtime_error("not JSON: " + text);
  }
  return flattener.scalars();
}

}  // namespace test_support
