#include "tools/edit/lint/integers.h"

#include <cerrno>
#include <cstdlib>
#include <map>

#include "base/text.h"
#include "secret/meaning.h"

namespace env_vault {
namespace {

// NCCL calls strtoll with base 0, and does not look at what is left over.
Problem MisreadInteger(const WipedText& value) {
  if (value.empty()) return std::nullopt;  // NCCL takes its default.
  char* end = nullptr;
  errno = 0;
  const long long read = strtoll(value.c_str(), &end, 0);
  const bool overflows = errno != 0;
  const char* how = nullptr;
  if (end == value.c_str()) {
    how = "is not a number, so NCCL reads it as 0";
  } else if (overflows) {
    how = "is too large for 64 bits, so NCCL ignores it";
  } else if (!Trim(end).empty()) {
    how = "has more than digits, and NCCL drops all from the first other character on";
  } else if (!Contains(ToLower(value.view()), "x") && read != strtoll(value.c_str(), nullptr, 10)) {
    how = "starts with a zero, so NCCL reads it as octal";
  } else {
    return std::nullopt;
  }
  return Finding{.code = "misread-integer",
                 .message = Concat(how, "; write a plain decimal integer")};
}

// `rule` is LEAST..MOST, or LEAST..MOST:EFFECT.
Problem OutOfRange(const std::string& rule, int64_t number, bool is_rccl) {
  static const std::map<std::string_view, std::string_view> effects = {
      {"", "NCCL uses it unchecked"},
      {":waits", "NCCL, which takes it as an exponent, may wait for ever"},
      {":clamped", "NCCL takes a limit of its own"},
      {":channels", "NCCL takes the nearest limit, though RCCL may allow more"},
      {":warps", "NCCL takes its least or its most threads"},
      {":off", "NCCL takes it as 0"},
      {":on", "NCCL takes it as 1"}};
  char* end = nullptr;
  const int64_t least = strtoll(rule.c_str(), &end, 10);
  const int64_t most = strtoll(end + 2, &end, 10);
  const std::string_view effect = end;
  const bool in_warps = effect == ":warps";
  const bool is_too_high = number > most && !(effect == ":channels" && is_rccl);
  if (number >= least && !is_too_high && !(in_warps && number % 32 != 0)) return std::nullopt;
  return Finding{"out-of-range", "",
                 Concat("is out of range, so ", effects.at(effect), "; write ",
                        in_warps ? "a multiple of 32" : "a number", " from ", least, " to ", most)};
}

}  // namespace

Problem BadInteger(const Parameter& parameter, const WipedText& value, bool is_rccl) {
  Problem problem = MisreadInteger(value);
  if (problem || value.empty() || parameter.value_rule.empty()) return problem;
  const int64_t number = strtoll(value.c_str(), nullptr, 0);
  if (IsListedAsUnset(parameter, number)) return std::nullopt;
  return OutOfRange(std::string(parameter.value_rule), number, is_rccl);
}

}  // namespace env_vault
