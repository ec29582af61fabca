#include "settings/secret_path.h"

#include <algorithm>
#include <functional>

#include "base/printable.h"
#include "base/text.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

constexpr std::string_view kEscapable = ",@\\";
constexpr std::string_view kApiSegment = "/data/";
constexpr int64_t kHighestVersion = INT32_MAX;

size_t FindUnescaped(std::string_view text, char wanted, size_t from = 0) {
  for (size_t i = from; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == wanted) return i;
  }
  return std::string_view::npos;
}

// An @ before a word, as in users/ops@site, is part of the name. Before a number or nothing (an
// unset shell variable) it was meant as a pin, and must not quietly read another secret.
size_t FindPin(std::string_view text) {
  size_t at = FindUnescaped(text, '@');
  for (; at != std::string_view::npos; at = FindUnescaped(text, '@', at + 1)) {
    const std::string_view rest = Trim(text.substr(at + 1), "/ ");
    if (rest.find_first_of("/@") != std::string_view::npos) continue;
    if (rest.empty() || rest.find_first_of("0123456789+-") == 0) break;
  }
  return at;
}

// Empty items are kept, because an unset shell variable must not quietly drop a layer.
std::vector<std::string_view> SplitList(std::string_view text) {
  std::vector<std::string_view> items;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(FindUnescaped(text, ',', start), text.size());
    items.push_back(Trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return items;
}

// Says whether `longer` would be the API form of `shorter`, on some mount.
bool MayBeApiForm(std::string_view longer, std::string_view shorter) {
  std::vector<std::string_view> segments = Split(longer, '/');
  const std::vector<std::string_view> others = Split(shorter, '/');
  const auto extra = std::ranges::mismatch(segments, others).in1;
  if (extra == segments.begin() || extra == segments.end() || *extra != "data") return false;
  segments.erase(extra);
  return segments == others;
}

Result<std::string> Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && (++i == text.size() || !Contains(kEscapable, text.substr(i, 1)))) {
      return BadSetting("has a backslash that escapes nothing; write \\\\ for a backslash");
    }
    plain += text[i];
  }
  return plain;
}

}  // namespace

Result<std::string> ParseVaultPath(std::string_view text) {
  RETURN_IF_ERROR(ParseLine(text));
  const std::vector<std::string_view> segments = Split(Trim(text, "/ "), '/');
  if (segments.empty()) return BadSetting("has an empty path");
  for (const std::string_view segment : segments) {
    if (segment == "." || segment == "..") {
      return BadSetting("has a \".\" or \"..\" segment; write the path in full");
    }
  }
  return Join(segments, "/");
}

Result<SecretPath> ParseSecretPath(std::string_view text) {
  SecretPath secret;
  const size_t at = FindPin(text);
  if (at != std::string_view::npos) {
    secret.version = ParseDecimal(Trim(text.substr(at + 1), "/")).value_or(0);
    if (secret.version < 1 || secret.version > kHighestVersion) {
      return BadSetting(
          "has a pin that is not a version number; write @1 or higher, or \\@ for a plain @");
    }
  }
  const Result<std::string> plain = Unescape(text.substr(0, at));
  RETURN_IF_ERROR(plain);
  Result<std::string> path = ParseVaultPath(*plain);
  RETURN_IF_ERROR(path);
  secret.path = std::move(*path);
  return secret;
}

std::string FormatSecretPath(const SecretPath& secret) {
  std::string text;
  for (const char letter : secret.path) {
    if (Contains(kEscapable, {&letter, 1})) text += '\\';
    text += letter;
  }
  return secret.version == 0 ? text : Concat(text, "@", secret.version);
}

Result<std::vector<SecretPath>> ParseSecretPaths(std::string_view text) {
  std::vector<SecretPath> secrets;
  for (const std::string_view item : SplitList(text)) {
    Result<SecretPath> secret = ParseSecretPath(item);
    RETURN_IF_ERROR(secret);
    secrets.push_back(std::move(*secret));
  }
  if (secrets.size() > kMaxLayers)
    return BadSetting(Concat("has more than ", kMaxLayers, " paths"));
  return secrets;
}

std::string FormatSecretPaths(const std::vector<SecretPath>& secrets) {
  std::vector<std::string> items(secrets.size());
  std::transform(secrets.begin(), secrets.end(), items.begin(), FormatSecretPath);
  return Join(items, ",");
}

Result<std::vector<SecretPath>> ParsePins(std::string_view text) {
  Result<std::vector<SecretPath>> pins = ParseSecretPaths(text);
  if (pins.ok() &&
      std::any_of(pins->begin(), pins->end(), [](auto& pin) { return pin.version == 0; })) {
    return BadSetting("has a path without a version; set it to the output of `nccl-vault pin`");
  }
  return pins;
}

std::string FullPath(std::string_view mount, std::string_view path) {
  return mount.empty() ? std::string(path) : Concat(mount, "/", path);
}

std::string WithoutApiForm(std::string_view mount, std::string_view path) {
  if (!path.starts_with(Concat(mount, kApiSegment))) return std::string(path);
  return Concat(mount, "/", path.substr(mount.size() + kApiSegment.size()));
}

Error HasNoVersions(std::string_view path, std::string_view needed_for) {
  return BadSetting(Concat(Printable(path), " is on a KV v1 mount, which keeps no versions ",
                           needed_for, "; run `vault kv enable-versioning` on it"));
}

AppliedPins ApplyPins(const std::vector<SecretPath>& pins, std::string_view mount,
                      std::vector<SecretPath>& secrets) {
  AppliedPins applied;
  for (auto secret = secrets.begin(); secret != secrets.end(); ++secret) {
    const std::string full = FullPath(mount, secret->path);
    const auto is_same = [&](const SecretPath& other) {
      return other.path == secret->path || other.path == full;
    };
    const auto may_be_same = [&](const SecretPath& other) {
      return is_same(other) || MayBeApiForm(other.path, full) || MayBeApiForm(full, other.path);
    };
    std::vector<SecretPath> own;
    std::ranges::copy_if(pins, std::back_inserter(own), may_be_same);
    if (std::ranges::count_if(own, is_same) == 1) std::erase_if(own, std::not_fn(is_same));
    applied.lists_one |= !own.empty();
    if (secret->version != 0 || own.empty()) continue;
    // A secret may stand twice, at two versions. Its second layer then takes its second pin.
    const size_t earlier = std::count_if(secrets.begin(), secret, may_be_same);
    const SecretPath& pin = own[earlier < own.size() ? earlier : 0];
    secret->version = pin.version;
    if (!is_same(pin)) applied.in_doubt[secret - secrets.begin()] = pin.path;
  }
  return applied;
}

bool MentionsPin(std::string_view text) {
  const std::vector<std::string_view> items = SplitList(text);
  return std::any_of(items.begin(), items.end(),
                     [](std::string_view item) { return FindPin(item) != std::string_view::npos; });
}

}  // namespace env_vault
