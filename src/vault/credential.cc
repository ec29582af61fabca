#include "vault/credential.h"

#include <algorithm>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

constexpr size_t kMaxCredentialBytes = 64 << 10;
constexpr auto kPollInterval = std::chrono::milliseconds(50);

Error BadCredential(std::string message) { return {ErrorKind::kCredential, std::move(message)}; }

}  // namespace

Result<Credential> CheckCredential(std::string_view text, std::string origin) {
  text = Trim(text);
  // Sending a wrapping token would destroy it.
  if (text.starts_with('{')) {
    return BadCredential(Concat(
        origin, " holds JSON, like a wrapped or encrypted Agent sink, and was not sent: that ",
        "opens only once, and a job has many ranks; use a sink without wrap_ttl and dh_type"));
  }
  if (IsInQuotes(text)) return BadCredential(Concat(origin, " ", kHasQuotes));
  if (text.size() > kMaxCredentialBytes) {
    return BadCredential(Concat(origin, " is larger than ", kMaxCredentialBytes, " bytes"));
  }
  const auto is_binary = [](unsigned char byte) {
    return (byte < ' ' || byte > '~') && (byte < '\t' || byte > '\r');
  };
  if (std::any_of(text.begin(), text.end(), is_binary)) {
    return BadCredential(origin + " holds binary data; it must hold only the credential, as text");
  }
  if (text.find_first_of(kWhiteSpace) != std::string_view::npos) {
    return BadCredential(origin +
                         " has white space or a line break inside; it must hold only the "
                         "credential (look for an unexpanded $(cat ...))");
  }
  return Credential{WipedText(text), std::move(origin)};
}

Result<std::optional<Credential>> ReadCredentialFile(const std::string& path,
                                                     const std::string& origin) {
  const Result<std::optional<WipedText>> bytes = ReadFileIfPresent(path, kMaxCredentialBytes);
  if (!bytes.ok()) {
    return BadCredential(Concat("cannot use ", origin, " (", bytes.error().message,
                                "); it must be a small text file that this user can read"));
  }
  if (!*bytes) return std::optional<Credential>();
  Result<Credential> credential = CheckCredential(DecodeText((*bytes)->view()).view(), origin);
  RETURN_IF_ERROR(credential);
  return std::optional(std::move(*credential));
}

Result<Credential> AwaitCredentialFile(const std::string& path, const std::string& origin,
                                       const Deadline& deadline, Tracker& tracker) {
  for (bool first = true;; first = false) {
    Result<std::optional<Credential>> found = ReadCredentialFile(path, origin);
    RETURN_IF_ERROR(found);
    if (*found && !(*found)->text.empty()) return std::move(**found);
    if (deadline.Passed()) {
      return BadCredential(Concat(origin, " was still ", *found ? "empty" : "missing", " after ",
                                  FormatDuration(deadline.total()),
                                  "; check the path, and whatever should write it"));
    }
    if (first) tracker.Inform("waits for " + origin);
    deadline.Sleep(kPollInterval);
  }
}

// Text without a slash may be a credential as short and plain as a name.
std::string DescribeCredentialFile(std::string_view setting, const std::string& path) {
  return Contains(path, "/") ? Concat(setting, " ", QuotedPath(path))
                             : Concat("the file named in ", setting);
}

}  // namespace env_vault
