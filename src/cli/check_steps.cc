#include "cli/check_steps.h"

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

enum Stage { kSettingsStage, kCredentialStage, kConnectionStage, kReadStage, kPayloadStage, kDone };

constexpr std::string_view kStageNames[] = {"settings", "credential", "connection", "read",
                                            "payload"};

Stage StageThatFailed(const Attempt& attempt) {
  if (attempt.snapshot.ok()) return kDone;
  const ErrorKind kind = attempt.snapshot.error().kind;
  if (kind == ErrorKind::kSettings || !attempt.settings) return kSettingsStage;
  if (kind == ErrorKind::kCredential || kind == ErrorKind::kLoginRefused || !attempt.access) {
    return kCredentialStage;
  }
  if (kind == ErrorKind::kConnection || IsOutage(kind)) return kConnectionStage;
  return kind == ErrorKind::kPayload ? kPayloadStage : kReadStage;
}

std::string DescribeCredential(const AuthSettings& auth, const Credential& credential) {
  if (auth.method != &kTokenAuth) return Concat("ready for the ", auth.method->name, " login");
  if (credential.secret.empty()) return "no token of our own; an Agent or Proxy must add one";
  return "token from " + credential.source;
}

std::string DescribeConnection(const Access& access, const Result<Snapshot>& snapshot) {
  const std::string address = access.address.Describe();
  if (snapshot.ok() && snapshot->cache_age) {
    return Concat(address, ", by way of the node cache (", FormatDuration(*snapshot->cache_age),
                  " old)");
  }
  if (!access.address.tls) return address + ", without TLS";
  return Concat(address,
                access.tls.verify ? ", verified by " + access.tls.trust.source : ", NOT verified");
}

// Only for a stage that passed.
std::string Describe(Stage stage, const Attempt& attempt, const Environment& environment) {
  const Result<Snapshot>& snapshot = attempt.snapshot;
  switch (stage) {
    case kSettingsStage:
      return Concat(DescribeRequest(environment),
                    IsRequired(environment)
                        ? ", required"
                        : ", not required: after a failure a rank would use getenv()");
    case kCredentialStage:
      return DescribeCredential(attempt.settings->auth, attempt.access->credential);
    case kConnectionStage:
      return DescribeConnection(*attempt.access, snapshot);
    case kReadStage:
      return snapshot.ok() ? Printable(snapshot->Sources(), SIZE_MAX)
                           : DescribeRequest(environment);
    default:
      return Concat(snapshot->Entries().size(), " entries");
  }
}

}  // namespace

std::vector<Step> LoadSteps(const Attempt& attempt, const Environment& environment) {
  const Stage failed = StageThatFailed(attempt);
  std::vector<Step> steps;
  for (const Stage stage :
       {kSettingsStage, kCredentialStage, kConnectionStage, kReadStage, kPayloadStage}) {
    Step step{kStageNames[stage], Step::kSkipped};
    if (stage < failed) step = {step.name, Step::kOk, Describe(stage, attempt, environment)};
    if (stage == failed) step = {step.name, Step::kFailed, attempt.snapshot.error().message};
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace env_vault
