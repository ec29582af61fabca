#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/text.h"

namespace env_vault {

// A copy of variables, which other threads cannot change under us.
using Environment = std::map<std::string, std::string>;

// With `first`, it gives only that variable and those that stand after it.
Environment CopyProcessEnvironment(std::string_view first = "");

inline constexpr size_t kMaxEnvironBytes = 8 << 20;  // Linux starts no process with more.

// Gives the variables that a process was started with.
Result<Environment> EnvironmentAtStart(int64_t pid);

std::optional<std::string_view> FindVariable(const Environment& environment, std::string_view name);

// The value without outer white space, and empty if the variable is unset.
std::string_view TextOf(const Environment& environment, std::string_view name);

// Several variables as the value of one, in characters that no shell or launcher changes.
std::string Pack(const Environment& variables);
Environment Unpack(std::string_view text);

}  // namespace env_vault
