#include "tools/edit/plan.h"

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "secret/condition.h"

namespace env_vault {

Result<Proposal> Proposal::Read(const std::string& file) {
  const std::string title = Printable(Input::NameOf(file));
  FileResult<Input> input = Input::Read(file);
  Result<Payload> entries = input.ok() ? WithoutSettings(input->all) : input.error().AsError();
  if (entries.ok()) return Proposal{title, std::move(*input), std::move(*entries)};
  return Error{entries.error().kind, Concat("cannot use ", title, ": ", entries.error().message)};
}

Result<Plan> Plan::For(StoredSecret& secret, const Proposal& proposal,
                       const ChangeOptions& options) {
  Plan plan{ToJson(proposal.entries)};
  if (options.prune) return plan;
  const Result<Version> live = secret.LastLive(secret.newest().number);
  RETURN_IF_ERROR(live);
  std::vector<std::string_view> decided;
  for (const Json& entry : live->entries.children) {
    if (proposal.entries.Find(entry.name) != nullptr) continue;
    plan.entries.Add(entry, entry.name);
    plan.kept.push_back(entry.name);
    const std::string_view name = SplitEntryName(entry.name).plain;
    const bool tunes =
        name == kLockListName || IsKnownTuning(name) || IsTuning(name, secret.settings().exports);
    if (tunes && !options.keep) {
      plan.undecided.push_back(entry.name);
    } else {
      decided.push_back(entry.name);
    }
  }
  if (!decided.empty())
    Say(Concat("keeps what ", proposal.title,
               " lacks, unless given --prune: ", Printable(Join(decided, ", "), 1 << 16)));
  return plan;
}

Status Plan::CheckDecided(const Proposal& proposal) const {
  if (undecided.empty()) return Ok();
  return Error{ErrorKind::kRefused,
               Concat("the secret has tuning entries that ", proposal.title, " lacks (",
                      Printable(Join(undecided, ", "), 1 << 16),
                      "); give --prune to remove all that it lacks, or --keep")};
}

Result<Payload> Plan::AsPayload() const {
  const Status fits = CheckSizeOnceStored(entries);
  Result<Payload> payload = fits.ok() ? ReadPayload(entries) : fits.error();
  if (payload.ok()) return payload;
  return Error{ErrorKind::kPayload,
               Concat("jobs would reject the secret: ", payload.error().message,
                      kept.empty() ? "" : "; the file or --prune can replace what is kept")};
}

}  // namespace env_vault
