#include <algorithm>

#include "base/console.h"
#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "mirror/mirror.h"
#include "secret/condition.h"
#include "tools/commands.h"
#include "tools/edit/difference.h"
#include "tools/edit/lint/for_mirror.h"
#include "tools/edit/lint/linter.h"
#include "tools/edit/plan.h"
#include "tools/edit/prompt.h"

namespace env_vault {
namespace {

// A mirror that cannot be read from here, or is not yet filled, may be meant for any secret.
bool MayBeMirrored(const Job& job, const StoredSecret& secret) {
  if (!NamesMirror(job.environment)) return false;
  const Result<Mirror> mirror = Mirror::Open(std::string(TextOf(job.environment, kMirrorName)));
  return !mirror.ok() || mirror->index().empty() ||
         mirror->Find(secret.location().name, false) != nullptr;
}

// `secret` is null for a file that is only tried. The file's own settings are not stored, but one
// of them may be a misspelt lock list.
Status Lint(const Payload& future, const Proposal& proposal, const StoredSecret* secret,
            const Job& job, const ChangeOptions& options) {
  const Audience audience = Audience::Of(job.library);
  const Linter linter(future, audience);
  std::vector<Finding> findings;
  for (const Entry& entry : future.entries())
    std::ranges::move(proposal.input.Examine(linter, entry), std::back_inserter(findings));
  for (const Entry& entry : proposal.input.all.entries()) {
    if (proposal.entries.Find(entry.name) == nullptr)
      std::ranges::move(linter.Examine(entry), std::back_inserter(findings));
  }
  if (secret != nullptr && MayBeMirrored(job, *secret))
    std::ranges::move(FindUnfitForMirror(future, secret->settings().exports),
                      std::back_inserter(findings));
  DropIgnored(options.ignored, findings);
  const std::string stored_title = secret == nullptr ? "" : secret->Describe(secret->newest());
  for (const Finding& finding : findings) {
    const auto origin = proposal.input.origins.find(finding.name);
    const bool is_kept = origin == proposal.input.origins.end();
    Say(Concat(is_kept ? stored_title : Concat(proposal.title, ":", origin->second.line), ": ",
               Describe(finding)));
  }
  if (findings.empty()) return Ok();
  return Error{ErrorKind::kPayload,
               "mend the settings above, or give --ignore CODE:NAME for one that is meant"};
}

// Shows the changes, and succeeds if they are to be written.
Status Approve(StoredSecret& secret, const std::vector<Change>& changes, const Proposal& proposal,
               const ChangeOptions& options) {
  const Version& stored = secret.newest();
  if (options.cas.value_or(stored.number) != stored.number)
    return Error{ErrorKind::kRefused, Concat("--cas expects version ", options.cas.value_or(0),
                                             "; look at `nccl-vault history`")};
  Status printed =
      Print(ChangesAsText(changes, secret.Describe(stored), proposal.title, options.reveal));
  PutOffSignals();
  if (!printed.ok() || options.yes) return printed;
  const Status confirmed =
      Confirm(Concat("Write version ", stored.number + 1, " of ", Printable(secret.path()), "?"),
              options.file == "-");
  return confirmed.ok() ? secret.CheckUnchanged() : confirmed;
}

void SayIfPinned(const Job& job, const StoredSecret& secret) {
  const Result<std::vector<SecretPath>> pins = ParsePins(TextOf(job.environment, kPinnedName));
  for (const SecretPath& pin : pins.ok() ? *pins : std::vector<SecretPath>()) {
    const KvLocation& location = secret.location();
    if (pin.path != secret.path() && WithoutApiForm(location.mount, pin.path) != location.name)
      continue;
    Say(Concat("this shell is pinned to ", Printable(FormatSecretPath(pin)),
               "; for the new version, unset ", kPinnedName));
  }
}

// Whoever has changed the secret's max_versions knows of that limit.
void SayIfVersionsAreDropped(StoredSecret& secret) {
  constexpr int64_t kKeptByDefault = 10;
  const int64_t number = secret.newest().number - kKeptByDefault;
  if (number <= 0) return;
  const Result<Version> old = secret.Read(number);
  if (!old.ok() || old->state != Version::kMissing) return;
  Say(Concat("Vault has dropped ", Printable(FormatSecretPath({secret.path(), number})),
             ", so only a mirror can still serve a pin to it; Vault keeps ten versions, unless you "
             "raise that with `vault kv metadata put -max-versions=N`"));
}

Error NothingWritten(const Error& cause, std::string_view where = "") {
  return {cause.kind, Concat(cause.message, "; nothing was written", where)};
}

}  // namespace

Result<std::optional<Layer>> ReadFileToLaunch(const Job& job, const ChangeOptions& options) {
  if (options.file.empty()) return std::optional<Layer>();
  const Result<Proposal> proposal = Proposal::Read(options.file);
  RETURN_IF_ERROR(proposal);
  Result<Payload> payload = Plan{ToJson(proposal->entries)}.AsPayload();
  RETURN_IF_ERROR(payload);
  RETURN_IF_ERROR(Lint(*payload, *proposal, nullptr, job, options));
  // Records show the hash, so it must confirm no guess at a private value.
  Environment shown;
  for (const auto& [name, value] : payload->entries())
    shown[name] = IsPublic(SplitEntryName(name).plain, value.view()) ? value.view() : kMasked;
  std::optional<Layer> layer(std::in_place);
  layer->name = Concat(proposal->title, "#", Fingerprint(Pack(shown)).substr(0, 8));
  layer->payload = std::move(*payload);
  return layer;
}

Status RunApply(const Job& job, const ChangeOptions& options) {
  const Result<Proposal> proposal = Proposal::Read(options.file);
  if (!proposal.ok()) return NothingWritten(proposal.error());
  bool is_open = false;
  Status status = StoredSecret::Open(job, options.path, [&](StoredSecret& secret) -> Status {
    is_open = true;
    const Version& stored = secret.newest();
    const Result<Plan> plan = Plan::For(secret, *proposal, options);
    if (!plan.ok()) return NothingWritten(plan.error());
    const Result<Payload> future = plan->AsPayload();
    Status ready = plan->CheckDecided(*proposal);
    if (ready.ok())
      ready = future.ok() ? Lint(*future, *proposal, &secret, job, options) : future.error();
    const std::vector<Change> changes = Compare(stored.entries, plan->entries);
    // Only a new version puts off a deletion.
    if (ready.ok() && changes.empty() && !stored.expires)
      return Print(secret.Describe(stored) + " has all this already; nothing was written\n");
    if (ready.ok()) ready = Approve(secret, changes, *proposal, options);
    if (!ready.ok()) return NothingWritten(ready.error(), " over " + secret.Describe(stored));
    RETURN_IF_ERROR(secret.Write(plan->entries));
    const std::string done = "wrote " + secret.Describe(secret.newest());
    if (!Print(done + "\n").ok()) Say(done);
    SayIfPinned(job, secret);
    SayIfVersionsAreDropped(secret);
    std::vector<Finding> findings;
    if (const std::optional<WallTime> time = secret.newest().expires)
      findings.push_back(WillExpire(secret.path(), *time));
    DropIgnored(options.ignored, findings);
    for (const Finding& finding : findings) SayProgress(Describe(finding), true);
    return Ok();
  });
  return status.ok() || is_open ? status : NothingWritten(status.error());
}

}  // namespace env_vault
