#pragma once

#include <functional>
#include <string>

#include "base/clock.h"
#include "base/result.h"

namespace env_vault {

// Runs `body` in a forked child, where a library that crashes or hangs harms no one, and gives all
// that it printed. That may hold values, so quote from it with care. An error continues a sentence
// about the library.
Result<std::string> RunInChild(const std::function<void()>& body, Duration limit);

// `body` calls this to print a line that ToldAs finds among the library's own.
void TellParent(std::string_view key, std::string_view text);

// Gives the first text that was told under `key`, if any.
std::string ToldAs(std::string_view key, std::string_view output);

}  // namespace env_vault
