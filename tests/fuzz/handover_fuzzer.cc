// What a hand-over leaves behind: a kept read, or the variables of a process as NAME=VALUE lines.

#include "fuzz/fuzz.h"
#include "job/variables.h"
#include "launch/inheritance.h"
#include "launch/pod.h"
#include "settings/settings.h"
#include "vault/cache/shared_read.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  if (const std::optional<SharedRead> read = DecodeSharedRead(input))
    Require(DecodeSharedRead(EncodeSharedRead(*read).view()).has_value(), "a read can be kept");
  static_cast<void>(Pod::From(input));

  Environment process;
  for (const std::string_view line : Split(input.substr(0, input.find('\0')), '\n')) {
    const size_t equals = line.find('=');
    if (equals != 0 && equals != std::string_view::npos)
      process.emplace(line.substr(0, equals), line.substr(equals + 1));
  }
  const HandOverSettings hand_over = FindHandOver(process);
  if (const std::optional<Note>& note = hand_over.note) {
    Require(!Contains(note->folder, "/"), "the kept read lies in its root");
    if (!note->failure.empty()) RequireOneLine(note->failure);
    const Result<Note> copy = ParseNote(FormatNote(*note));
    Require(copy.ok() && copy->displaced == note->displaced, "a note keeps the user's values");
  }
  static_cast<void>(WithoutHandOver(process, hand_over));
  for (const std::string& notice : TakeInheritance(process, process, std::nullopt).notices)
    RequireOneLine(notice);
  static_cast<void>(TakeInheritance(process, std::nullopt, 1));
  Require(!ForAnotherJob(process).contains(kKeyName), "no other job gets the key");
}

}  // namespace env_vault
