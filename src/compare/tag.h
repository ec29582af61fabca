#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "settings/environment.h"
#include "settings/secret_path.h"

namespace env_vault {

// What a rank tells the others about itself, in one positive int.
struct Tag {
  // `values` has the compared names that are set. `layers` is empty if the secret was not read.
  static Tag Of(const Environment& values, const std::vector<SecretPath>& layers);

  // Gives nothing for NCCL's own 0 or 1, and for a tag of another format.
  static std::optional<Tag> Decode(int32_t number);
  int32_t Encode() const;

  // Continues "rank 3 has": "version 7 of the secret".
  std::string DescribeVersion() const;

  uint32_t digest;   // The same for values that mean the same.
  uint32_t version;  // As much of the secret's version as fits.
};

}  // namespace env_vault
