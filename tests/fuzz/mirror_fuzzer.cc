// A file of a mirror. Its checksum is mended first, so that a change gets past that.

#include "base/fingerprint.h"
#include "fuzz/fuzz.h"
#include "mirror/format.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  const std::string file = Concat(line, "\n\"", Fingerprint(line), "\"\n");
  Require(input == file || !Passed(ParseIndex(input)), "a wrong checksum is damage");

  if (const Result<MirrorIndex> index = ParseIndex(file); Passed(index)) {
    const std::string written = FormatIndex(*index);
    const Result<MirrorIndex> again = ParseIndex(written);
    Require(again.ok() && FormatIndex(*again) == written, "an index survives a sync");
    for (const MirroredSecret& secret : *index) {
      Require(!Contains(FileOfCopy(secret, secret.copies), ".."), "a copy lies in the mirror");
    }
  }

  const MirroredSecret secret{"secret/nccl", "secret", 3};
  for (int64_t number = 1; number <= secret.copies; ++number) {
    const Result<Copy> copy = ParseCopy(file, secret, number);
    if (!Passed(copy)) continue;
    Require(copy->sequence_start >= 1 && copy->sequence_start <= number, "a search ends");
    const std::string written = FormatCopy(*copy);
    const Result<Copy> again = ParseCopy(written, secret, number);
    Require(again.ok() && FormatCopy(*again) == written, "a copy reads as it was written");
  }
}

}  // namespace env_vault
