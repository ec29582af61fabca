#pragma once

#include <string_view>

namespace env_vault {

// The last line of base64 may end in =, and then reads as a name with a value. `previous` is the
// value before `text`.
bool IsWrappedTail(std::string_view text, std::string_view previous);

}  // namespace env_vault
