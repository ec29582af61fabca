#include "vault/credential.h"

#include <pwd.h>

#include <algorithm>
#include <optional>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

constexpr size_t kMaxCredentialBytes = 64 << 10;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
constexpr char kServiceAccountToken[] = "/var/run/secrets/kubernetes.io/serviceaccount/token";

Error BadCredential(std::string message) { return {ErrorKind::kCredential, std::move(message)}; }

Result<Credential> CheckCredential(std::string_view text, std::string source) {
  text = Trim(text);
  // Sending a wrapping token would destroy it.
  if (text.starts_with('{')) {
    return BadCredential(Concat(
        source, " holds JSON, like a wrapped or encrypted Agent sink, and was not sent: that ",
        "opens only once, and a job has many ranks; use a sink without wrap_ttl and dh_type"));
  }
  if (text.size() > kMaxCredentialBytes) {
    return BadCredential(Concat(source, " is larger than ", kMaxCredentialBytes, " bytes"));
  }
  const auto is_binary = [](unsigned char byte) {
    return (byte < ' ' || byte > '~') &&
           !Contains(kWhiteSpace, std::string(1, static_cast<char>(byte)));
  };
  if (std::any_of(text.begin(), text.end(), is_binary)) {
    return BadCredential(source + " holds binary data; it must hold only the credential, as text");
  }
  if (text.find_first_of(kWhiteSpace) != std::string_view::npos) {
    return BadCredential(source +
                         " has white space or a line break inside; it must hold only the "
                         "credential (look for an unexpanded $(cat ...))");
  }
  return Credential{Secret(text), std::move(source)};
}

// Nothing if the file is missing. The secret is empty if the file is.
Result<std::optional<Credential>> ReadCredentialFile(const std::string& path,
                                                     const std::string& source) {
  const Result<std::optional<Secret>> bytes = ReadFileIfPresent(path, kMaxCredentialBytes);
  if (!bytes.ok()) {
    return BadCredential(Concat("cannot use ", source, " (", bytes.error().message,
                                "); it must be a small text file that this user can read"));
  }
  if (!*bytes) return std::optional<Credential>();
  Result<Credential> credential = CheckCredential(DecodeText((*bytes)->view()).view(), source);
  if (!credential.ok()) return credential.error();
  return std::optional(std::move(*credential));
}

// An Agent writes its sink some time after it starts.
Result<Credential> AwaitCredentialFile(const std::string& path, const std::string& source,
                                       const Deadline& deadline, Reporter& reporter) {
  for (bool first = true;; first = false) {
    Result<std::optional<Credential>> found = ReadCredentialFile(path, source);
    if (!found.ok()) return found.error();
    if (*found && !(*found)->secret.empty()) return std::move(**found);
    if (deadline.Passed()) {
      return BadCredential(Concat(source, " was still ", *found ? "empty" : "missing", " after ",
                                  FormatDuration(deadline.total()),
                                  "; check the path, and whatever should write it"));
    }
    if (first) reporter.Inform("waits for " + source);
    deadline.Sleep(kPollInterval);
  }
}

// Text without a slash may be the credential itself, put where its file's name belongs.
std::string DescribeFile(std::string_view setting, const std::string& path) {
  return Contains(path, "/") ? Concat(setting, " ", Quoted(path))
                             : Concat("the file named in ", setting);
}

// A batch job may run without HOME. The vault command then asks the user database too.
std::string HomeFolder(const AuthSettings& settings) {
  if (!settings.home.empty()) return settings.home;
  passwd entry{};
  passwd* user = nullptr;
  char strings[16 << 10];
  getpwuid_r(getuid(), &entry, strings, sizeof(strings), &user);
  return user == nullptr ? "" : user->pw_dir;
}

Result<Credential> FindToken(const AuthSettings& settings, const Deadline& deadline,
                             Reporter& reporter) {
  if (!settings.token_file.empty()) {
    return AwaitCredentialFile(settings.token_file,
                               DescribeFile("NCCL_ENV_VAULT_TOKEN_FILE", settings.token_file),
                               deadline, reporter);
  }
  if (!settings.token.empty()) return CheckCredential(settings.token.view(), "VAULT_TOKEN");

  const std::string& injected = settings.injected_token_file;
  Result<std::optional<Credential>> found = ReadCredentialFile(injected, Quoted(injected));
  if (found.ok() && *found && (*found)->secret.empty()) {
    return AwaitCredentialFile(injected, Quoted(injected), deadline, reporter);
  }
  if (found.ok() && !*found) {
    const std::string own = HomeFolder(settings) + "/.vault-token";
    found = ReadCredentialFile(own, Quoted(own));
  }
  if (!found.ok()) return found.error();
  return *found ? std::move(**found) : Credential();
}

}  // namespace

Result<Credential> FindCredential(const AuthSettings& settings, const Deadline& deadline,
                                  Reporter& reporter) {
  if (settings.method == &kTokenAuth) return FindToken(settings, deadline, reporter);
  std::string path = settings.credential_file;
  if (path.empty() && settings.method == &kKubernetesAuth) path = kServiceAccountToken;
  // An AppRole may be bound to addresses in place of a secret id.
  if (path.empty() || settings.method->credential_field.empty()) return Credential();
  return AwaitCredentialFile(path, DescribeFile("NCCL_ENV_VAULT_CREDENTIAL_FILE", path), deadline,
                             reporter);
}

}  // namespace env_vault
