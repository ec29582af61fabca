#include "vault/reply.h"

#include <algorithm>
#include <vector>

#include "base/printable.h"
#include "base/text.h"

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

// Of a body that is not JSON only known text is quoted: it could be half of a secret.
std::string FindComplaint(const Json& body, std::string_view raw, const SentSecrets& sent) {
  for (const char* known :
       {"Client sent an HTTP request to an HTTPS server", "404 page not found"}) {
    if (raw.starts_with(known)) return known;
  }
  Secret errors;
  for (const Json& error : body["errors"].children) errors.Append(error.AsString()).Append('\n');
  errors.Resize(std::min(errors.size(), kMaxComplaintBytes));
  for (const std::string_view secret : sent) errors = Secret(Redact(errors.view(), secret));
  return Printable(Flatten(errors.view()));
}

}  // namespace

bool Reply::Says(std::string_view text) const { return Contains(complaint, text); }

std::string Reply::Summary() const {
  return complaint.empty() ? Concat("HTTP ", status)
                           : Concat("HTTP ", status, " \"", complaint, "\"");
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
  reply.complaint = FindComplaint(reply.body, raw, sent);
  return reply;
}

bool IsWorthRetrying(const Reply& reply) {
  switch (reply.status) {
    case 500:  // Vault also gives this for an undecodable batch token, and for some refused logins.
      return !reply.Says("illegal base64") && !reply.Says("failed to determine alias name") &&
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

}  // namespace env_vault
