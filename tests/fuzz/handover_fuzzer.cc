// What a hand-over leaves behind: a read, or the variables of a process as NAME=VALUE lines.

#include "fuzz/fuzz.h"
#include "job/hand_over.h"
#include "launch/mpi.h"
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
  UnpackCarrier(process);
  const HandOver hand_over = FindHandOver(process);
  if (const std::optional<Note>& note = hand_over.note) {
    if (!note->failure.empty()) RequireOneLine(note->failure);
    const Result<Note> copy = ParseNote(FormatNote(*note));
    Require(copy.ok() && copy->allocation == note->allocation, "a note survives its text");
  }
  const Job job{process, {}, process};
  static_cast<void>(VariablesOf(job, hand_over, Snapshot()));
  for (const auto& [name, value] : Withdrawn(process))
    Require(process.contains(name) || IsVariableName(name), "a shell can set what comes back");
  Require(!ForAnotherJob(process).contains(kNodeNoteName), "no other job gets the key");
}

}  // namespace env_vault
