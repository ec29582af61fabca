#pragma once

#include <map>
#include <string>

namespace test_support {

// A document's scalars by their dotted path: {"a":{"b":[7]}} gives "a.b.0" = "7".
using FlatJson = std::map<std::string, std::string>;

// Throws if `text` is not JSON.
FlatJson FlattenJson(const std::string& text);

}  // namespace test_support
