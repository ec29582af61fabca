// A cache file as it lies on disk, and the record inside one that passed authentication.

#include "cache/cache_key.h"
#include "cache/record.h"
#include "fuzz/fuzz.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  static const CacheKey key = CacheKey::Derive("identity").value();
  Require(!key.Open(input), "what was not sealed does not open");
  Require(key.Open(key.Seal(input).value()).value().view() == input, "what was sealed does");

  const std::vector<SecretPath> paths = {{"secret/job"}, {"secret/site"}};
  const std::optional<Record> record = DecodeRecord(input, paths);
  if (!record) return;
  if (Passed(record->outcome)) Require(record->outcome->size() == paths.size(), "no layer is lost");
  const Secret encoded = EncodeRecord(*record);
  const std::optional<Record> again = DecodeRecord(encoded.view(), paths);
  Require(again && again->time == record->time, "a record survives encoding");
  if (record->outcome.ok()) Require(EncodeRecord(*again).view() == encoded.view(), "unchanged");
}

}  // namespace env_vault
