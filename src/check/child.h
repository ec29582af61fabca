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

// For `body`: prints a line that ReportedAs finds among the library's own.
void ReportFromChild(std::string_view key, std::string_view text);

// The first text reported under `key`, else empty.
std::string ReportedAs(std::string_view key, std::string_view output);

// For `body`: the file that dlopen settled on.
std::string PathOfLibrary(void* library);

}  // namespace env_vault
