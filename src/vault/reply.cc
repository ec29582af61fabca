#include "vault/reply.h"

#include <algorithm>
#include <vector>

#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"

namespace env_vault {
namespace {

constexpr size_t kMaxComplaintBytes = 2048;

// An Agent's own token is unknown to us, but can be told by its form.
bool LooksLikeToken(std::string_view word) {
  return Contains(word, "hvs.") || Contains(word, "hvb.") || Contains(word, "eyJ");
}

// Vault lists several errors as "2 errors occurred:\n\t* one\n\t* two\n\n".
std::string Flatten(std::string_view error) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(error, '\n')) {
    if (line.ends_with(" occurred:")) continue;
    std::vector<std::string_view> words = Split(Trim(line, " \t*"), ' ');
    for (std::string_view& word : words) {
      if (LooksLikeToken(word)) word = "[redacted]";
    }
    lines.push_back(Join(words, " "));
  }
  return Join(lines, "; ");
}

// Of a body that is not JSON only known text is taken, since it could be half of a secret.
WipedText FindComplaint(const Json& body, std::string_view raw) {
  for (const std::string_view known :
       {kPlainHttpComplaint, std::string_view("404 page not found")}) {
    if (raw.starts_with(known)) return WipedText(known);
  }
  WipedText errors;
  for (const Json& error : body["errors"].children) errors.Append(error.AsString()).Append('\n');
  errors.Resize(std::min(errors.size(), kMaxComplaintBytes));
  return errors;
}

}  // namespace

bool Reply::Says(std::string_view text) const { return Contains(complaint.view(), text); }

bool Reply::IsForeignError() const {
  return status >= 400 && body["errors"].type != Json::Type::kArray &&
         body["request_id"].type != Json::Type::kString;
}

bool Reply::DisownsToken() const {
  return Says("invalid token") || Says("illegal base64") || (status == 500 && Says("no namespace"));
}

std::string Reply::Summary() const {
  return Concat("HTTP ", status, safe_complaint.empty() ? "" : Concat(" \"", safe_complaint, "\""));
}

Reply ReadReply(const HttpResponse& response, const SentSecrets& sent) {
  Reply reply{.status = response.status,
              .through_agent = response.x_cache == "MISS" || response.x_cache == "HIT",
              .date = response.date};
  const std::string_view raw = Trim(response.body.view());
  if (Result<Json> body = ParseJson(response.body.view()); body.ok()) {
    reply.body = std::move(*body);
  } else if (raw.empty()) {
    reply.malformed = "is empty";
  } else {
    reply.malformed = raw.starts_with('<') ? "is HTML, not JSON" : body.error().message;
  }
  reply.complaint = FindComplaint(reply.body, raw);
  WipedText redacted = reply.complaint;
  for (const std::string_view secret : sent) redacted = WipedText(Redact(redacted.view(), secret));
  reply.safe_complaint = Printable(Flatten(redacted.view()));
  return reply;
}

bool IsWorthRetrying(const Reply& reply) {
  switch (reply.status) {
    case 400:
      return reply.Says(kUpgradeComplaint);
    case 500:  // Vault also gives this for a malformed token, and for some refused logins.
      return !reply.DisownsToken() && !reply.Says("failed to determine alias name") &&
             !reply.Says("not authorized");
    case 412:
    case 429:
    case 502:
    case 503:
    case 504:
      return true;
    default:
      return false;
  }
}

bool IsWrapped(const Reply& reply) { return reply.body["wrap_info"].type == Json::Type::kObject; }

bool MayHaveReachedVault(const Reply& reply) {
  return reply.IsForeignError() &&
         (reply.status == 500 || reply.status == 502 || reply.status == 504);
}

std::optional<int64_t> VersionOf(const Reply& reply) {
  // A KV v1 secret may have entries named data and metadata; these two members tell them apart.
  const std::optional<int64_t> version = reply.body["data"]["metadata"]["version"].AsCount();
  if (version == 0 || version > INT32_MAX || !CreationOf(reply)) return std::nullopt;
  return version;
}

std::optional<WallTime> CreationOf(const Reply& reply) {
  return ParseRfc3339(reply.body["data"]["metadata"]["created_time"].AsString());
}

std::optional<WallTime> DeletionOf(const Reply& reply) {
  return ParseRfc3339(reply.body["data"]["metadata"]["deletion_time"].AsString());
}

const Json* SecretIn(const Reply& reply, int kv_version) {
  if (reply.status != 200 || (kv_version == 2 && !VersionOf(reply))) return nullptr;
  const Json& secret = kv_version == 2 ? reply.body["data"]["data"] : reply.body["data"];
  return secret.type == Json::Type::kObject ? &secret : nullptr;
}

}  // namespace env_vault
