#include "launch/inheritance.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "launch/plan.h"

namespace env_vault {
namespace {

// The settings that choose the data, besides the paths and their pins.
constexpr const char* kSourceNames[] = {"VAULT_ADDR",    "VAULT_NAMESPACE", "BAO_ADDR",
                                        "BAO_NAMESPACE", kAsOfName,         kMirrorName};

bool AsksForOtherData(const Environment& process, const Note& note) {
  return std::ranges::any_of(kSourceNames, [&](const char* name) {
    const std::string_view value = TextOf(process, name);
    const bool plays_a_part = !(note.is_mirrored && FindSetting(name)->IsBorrowed());
    return plays_a_part && !value.empty() && !note.Has(Note::kSource, name, value);
  });
}

bool BelongsToOneJob(const std::string& name) {
  const Setting* setting = FindSetting(name);
  return setting != nullptr && setting->scope == Setting::kJob;
}

// What Slurm has stored may be of any age, and a secret there has leaked.
void DropSubmitted(const Environment& submitted, Inheritance& inheritance) {
  for (const auto& [name, value] : PlanWithdrawal(submitted).environment) {
    if (!BelongsToOneJob(name) || value.empty() || FindVariable(inheritance.process, name) != value)
      continue;
    inheritance.process.erase(name);
    inheritance.notices.push_back(
        Concat("ignores the ", name, " that was submitted with the job; ",
               FindSetting(name)->kind == Setting::kSecret
                   ? "Slurm has stored it, so revoke it, and unset it before sbatch"
                   : "to use one, unset it before sbatch, and set it in the job's script"));
  }
}

}  // namespace

Inheritance TakeInheritance(const Environment& process, const std::optional<Environment>& submitted,
                            std::optional<int64_t> session) {
  // Open MPI has left the hand-over behind on the node where it was started, but for the carrier.
  Inheritance inheritance{process};
  if (!process.contains(kNoteName))
    inheritance.process.merge(Unpack(TextOf(process, kCarrierName)));

  const Scheduling scheduling = Scheduling::From(process);
  const Note note = FindHandOver(inheritance.process).note.value_or(Note());
  const bool is_another_jobs = !note.allocation.empty() && !scheduling.allocation.empty() &&
                               note.allocation != scheduling.allocation;
  if (is_another_jobs)
    inheritance.notices.push_back("ignores the pin of job " + Printable(note.allocation));
  const bool is_asked_again = session && session == note.session;
  const bool is_outdated =
      !note.folder.empty() && !HasMetProfile(process, note) && AsksForOtherData(process, note);
  if (is_another_jobs || is_asked_again || is_outdated || submitted || !note.failure.empty())
    inheritance.process = PlanWithdrawal(inheritance.process).environment;
  if (submitted) DropSubmitted(*submitted, inheritance);
  return inheritance;
}

bool HasMetProfile(const Environment& process, const Note& note) {
  // Open MPI starts only some ranks through a login, so all are treated alike.
  return note.enters_container || (IsOpenMpiRank(process) && !note.is_for_mpi_rank);
}

bool IsOpenMpiRank(const Environment& process) { return process.contains("OMPI_COMM_WORLD_RANK"); }

void MarkSource(const Environment& environment, Note& note) {
  for (const char* name : kSourceNames) {
    if (environment.contains(name)) note.Add(Note::kSource, name, TextOf(environment, name));
  }
}

Environment ForAnotherJob(const Environment& process) {
  Environment own = PlanWithdrawal(process).environment;
  std::erase_if(own, [](const auto& variable) { return BelongsToOneJob(variable.first); });
  return own;
}

}  // namespace env_vault
