#include "job/variables.h"

#include <algorithm>

#include "base/text.h"
#include "job/conf_files.h"
#include "secret/parameters.h"
#include "settings/guard.h"

namespace env_vault {
namespace {

WipedText Salted(std::string_view name, std::string_view value, const WipedText& key) {
  WipedText salted(MayStandInNote(name) ? "" : key.view());
  return std::move(salted.Append(value));
}

bool IsMarked(Note::Mark mark, std::string_view name, std::string_view value,
              const HandOverSettings& hand_over) {
  const std::optional<Note>& note = hand_over.note;
  if (!note || !note->HasName(mark, name)) return false;
  // Some launchers bring the note to another node without the key. The name must then do.
  if (hand_over.key.empty() && !MayStandInNote(name)) return true;
  return note->Has(mark, name, Salted(name, value, hand_over.key).view());
}

bool IsProgramsChoice(const std::string& name, const std::string& value, const Job& job,
                      const HandOverSettings& hand_over, const Note& note) {
  if (IsMarked(Note::kChosen, name, value, hand_over)) return true;
  if (hand_over.has_met_profile || IsMarked(Note::kKept, name, value, hand_over)) return false;
  // The library takes a name from its conf files only if that is unset.
  const auto gives_it = [&](const Environment& file) { return FindVariable(file, name) == value; };
  return note.HasName(Note::kHanded, name) || std::ranges::none_of(job.conf_files, gives_it);
}

}  // namespace

bool MayStandInNote(std::string_view name) { return IsKnownTuning(name) || IsSettingName(name); }

void MarkVariable(Note::Mark mark, std::string_view name, std::string_view value,
                  const WipedText& key, Note& note) {
  note.Add(mark, name, Salted(name, value, key).view());
}

Environment WithoutHandOver(Environment process, const HandOverSettings& hand_over) {
  std::erase_if(process, [&](const auto& variable) {
    const auto& [name, value] = variable;
    return IsGuard(name == kContainerGuardName ? kGuardName : name, value) || name == kNoteName ||
           name == kKeyName || name == kCarrierName ||
           IsMarked(Note::kHanded, name, value, hand_over);
  });
  if (hand_over.note)
    process.insert(hand_over.note->displaced.begin(), hand_over.note->displaced.end());
  return process;
}

Variables VariablesOf(const Job& job, const HandOverSettings& hand_over) {
  Variables variables{job.environment};
  if (!hand_over.note) {
    variables.own = WithoutHandOver(job.environment, hand_over);
    return variables;
  }
  const Note& note = *hand_over.note;
  variables.own = WithConfFiles(WithoutHandOver(job.process, hand_over), job.conf_files);
  for (const auto& [name, value] : job.process) {
    if (IsMarked(Note::kHanded, name, value, hand_over)) {
      variables.handed.insert(name);
    } else if (IsProgramsChoice(name, value, job, hand_over, note)) {
      variables.chosen.insert(name);
    }
  }
  for (const auto& [name, value] : note.displaced) {
    if (!job.process.contains(name)) variables.handed.insert(name);
  }
  for (const auto& [name, value] : variables.own) {
    if (IsMarked(Note::kTold, name, value, hand_over)) variables.told.insert(name);
  }
  return variables;
}

}  // namespace env_vault
