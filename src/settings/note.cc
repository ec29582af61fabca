#include "settings/note.h"

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

constexpr char kNoteFormat[] = "1";
constexpr std::string_view kDisplacedPrefix = "own.";
constexpr size_t kDigitsOfDigest = 6;

std::string ShortDigest(std::string_view text) {
  return Fingerprint(text).substr(0, kDigitsOfDigest);
}

}  // namespace

void Note::Add(Mark mark, std::string_view name, std::string_view value) {
  digests[mark].insert(ShortDigest(name) + ShortDigest(value));
}

bool Note::Has(Mark mark, std::string_view name, std::string_view value) const {
  return HasName(mark, name) && digests.at(mark).contains(ShortDigest(name) + ShortDigest(value));
}

bool Note::HasName(Mark mark, std::string_view name) const {
  if (!digests.contains(mark)) return false;
  const std::string start = ShortDigest(name);
  const auto found = digests.at(mark).lower_bound(start);
  return found != digests.at(mark).end() && found->starts_with(start);
}

bool IsHandOverFolderName(std::string_view name) {
  return name.starts_with(kHandOverFolderPrefix) && name.ends_with(kHandOverFolderSuffix) &&
         !Contains(name, "/");
}

std::string FormatNote(const Note& note) {
  Environment fields = {{"format", kNoteFormat},
                        {"folder", note.folder},
                        {"allocation", note.allocation},
                        {"host", note.host},
                        {"session", note.session ? Concat(*note.session) : ""},
                        {"failure", note.failure},
                        {"unsettled", note.is_unsettled ? "1" : ""},
                        {"below", note.is_below_starter ? "1" : ""},
                        {"mirrored", note.is_mirrored ? "1" : ""},
                        {"mpi", note.is_for_mpi_rank ? "1" : ""},
                        {"container", note.enters_container ? "1" : ""},
                        {"library", note.library}};
  std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
  for (const auto& [mark, digests] : note.digests) fields[{mark}] = Join(digests, "");
  for (const auto& [name, value] : note.displaced) fields[Concat(kDisplacedPrefix, name)] = value;
  return Pack(fields);
}

Result<Note> ParseNote(std::string_view text) {
  Environment fields = Unpack(text);
  Note note{.folder = fields["folder"],
            .allocation = fields["allocation"],
            .host = fields["host"],
            .session = ParseDecimal(fields["session"]),
            .failure = Printable(fields["failure"], kMaxFailureBytes),
            .is_unsettled = fields.contains("unsettled"),
            .is_below_starter = fields.contains("below"),
            .is_mirrored = fields.contains("mirrored"),
            .is_for_mpi_rank = fields.contains("mpi"),
            .enters_container = fields.contains("container"),
            .library = fields["library"]};
  for (const auto& [key, value] : fields) {
    for (size_t at = 0; key.size() == 1 && at < value.size(); at += 2 * kDigitsOfDigest)
      note.digests[static_cast<Note::Mark>(key[0])].insert(value.substr(at, 2 * kDigitsOfDigest));
    if (!key.starts_with(kDisplacedPrefix)) continue;
    const std::string name = key.substr(kDisplacedPrefix.size());
    if (IsVariableName(name)) note.displaced.emplace(name, value);
  }
  const bool is_whole =
      note.folder.empty() ? !note.failure.empty() : IsHandOverFolderName(note.folder);
  if (fields["format"] == kNoteFormat && is_whole) return note;
  return BadSetting(
      "is damaged, or comes from another release's launcher; unset it and "
      "OMPI_ENV_VAULT_HANDOVER");
}

}  // namespace env_vault
