#include "settings/note.h"

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "settings/environment.h"

namespace env_vault {
namespace {

constexpr char kNoteFormat[] = "1";
constexpr size_t kDigitsOfDigest = 6;

constexpr std::pair<const char*, std::string NodeNote::*> kNodeTexts[] = {
    {"id", &NodeNote::id},
    {"folder", &NodeNote::folder},
    {"key", &NodeNote::key},
    {"origin", &NodeNote::origin}};
constexpr std::pair<const char*, bool NodeNote::*> kNodeFlags[] = {
    {"shell", &NodeNote::is_shell},         {"unheard", &NodeNote::is_unheard},
    {"mpi", &NodeNote::is_for_mpi_rank},    {"container", &NodeNote::enters_container},
    {"unsettled", &NodeNote::is_unsettled}, {"below", &NodeNote::is_below_starter}};

std::string ShortDigest(std::string_view text) {
  return Fingerprint(text).substr(0, kDigitsOfDigest);
}

// Each kind of mark is a field of one letter.
std::string PackWithMarks(Environment fields, const Marks& marks) {
  for (const auto& [kind, digests] : marks.digests) fields[{kind}] = Join(digests, "");
  std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
  return Pack(fields);
}

Marks MarksIn(const Environment& fields) {
  Marks marks;
  for (const auto& [key, value] : fields) {
    for (size_t at = 0; key.size() == 1 && at < value.size(); at += 2 * kDigitsOfDigest)
      marks.digests[static_cast<Marks::Kind>(key[0])].insert(value.substr(at, 2 * kDigitsOfDigest));
  }
  return marks;
}

}  // namespace

void Marks::Add(Kind kind, std::string_view name, std::string_view value) {
  digests[kind].insert(ShortDigest(name) + ShortDigest(value));
}

bool Marks::Has(Kind kind, std::string_view name, std::string_view value) const {
  return digests.contains(kind) &&
         digests.at(kind).contains(ShortDigest(name) + ShortDigest(value));
}

bool Marks::HasName(Kind kind, std::string_view name) const {
  if (!digests.contains(kind)) return false;
  const std::string start = ShortDigest(name);
  const auto found = digests.at(kind).lower_bound(start);
  return found != digests.at(kind).end() && found->starts_with(start);
}

std::string FormatNote(const Note& note) {
  return PackWithMarks({{"format", kNoteFormat},
                        {"allocation", note.allocation},
                        {"failure", note.failure},
                        {"version", note.library_version == 0 ? "" : Concat(note.library_version)},
                        {"rccl", note.is_rccl ? "1" : ""}},
                       note.marks);
}

Result<Note> ParseNote(std::string_view text) {
  Environment fields = Unpack(text);
  if (fields["format"] != kNoteFormat)
    return BadSetting("is damaged, or comes from another release's launcher; unset it");
  return Note{fields["allocation"], Printable(fields["failure"], kMaxFailureBytes),
              ParseDecimal(fields["version"]).value_or(0), fields.contains("rccl"),
              MarksIn(fields)};
}

std::string FormatNote(const NodeNote& note) {
  Environment fields;
  for (const auto& [name, text] : kNodeTexts) fields[name] = note.*text;
  for (const auto& [name, flag] : kNodeFlags) fields[name] = note.*flag ? "1" : "";
  return PackWithMarks(fields, note.marks);
}

Result<NodeNote> ParseNodeNote(std::string_view text) {
  Environment fields = Unpack(text);
  NodeNote note{.marks = MarksIn(fields)};
  for (const auto& [name, member] : kNodeTexts) note.*member = fields[name];
  for (const auto& [name, flag] : kNodeFlags) note.*flag = fields.contains(name);
  return note;
}

}  // namespace env_vault
