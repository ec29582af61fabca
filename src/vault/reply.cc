#include "vault/reply.h"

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
std::string FindComplaint(const Json& body, std::string_view raw, std::string_view sent) {
  for (const char* known :
       {"Client sent an HTTP request to an HTTPS server", "404 page not found"}) {
    if (raw.starts_with(known)) return known;
  }
  Secret errors;
  for (const Json& error : body["errors"].children) errors.Append(error.AsString()).Append('\n');
  return Printable(Flatten(Redact(errors.view().substr(0, kMaxComplaintBytes), sent)));
}

}  // namespace

bool Reply::Says(std::string_view text) const { return Contains(complaint, text); }

std::string Reply::Summary() const {
  return complaint.empty() ? Concat("HTTP ", status)
                           : Concat("HTTP ", status, " \"", complaint, "\"");
}

Reply ReadReply(const HttpResponse& response, std::string_view sent) {
  Reply reply{.status = response.status};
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
    case 500:  // Vault also gives this for a batch token that it cannot decode.
      return !reply.Says("illegal base64");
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
