// A cache file as it lies on disk, and the read inside one that passed authentication.

#include "base/sealing_key.h"
#include "fuzz/fuzz.h"
#include "vault/cache/shared_read.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  static const SealingKey key("identity");
  Require(!key.Open(input), "what was not sealed does not open");
  Require(key.Open(key.Seal(input)).value().view() == input, "what was sealed does");

  const std::optional<SharedRead> read = DecodeSharedRead(input);
  if (!read) return;
  if (Passed(read->outcome)) Require(!read->outcome->layers.empty(), "a success has a layer");
  const WipedText encoded = EncodeSharedRead(*read);
  const std::optional<SharedRead> again = DecodeSharedRead(encoded.view());
  Require(again && again->time == read->time, "a read survives encoding");
  if (read->outcome.ok()) Require(EncodeSharedRead(*again).view() == encoded.view(), "unchanged");
}

}  // namespace env_vault
