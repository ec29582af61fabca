#pragma once

#include <optional>
#include <vector>

#include "base/result.h"
#include "settings/settings.h"
#include "table/payload.h"
#include "vault/client.h"
#include "vault/kv_layout.h"

namespace env_vault {

// One secret, as it was read.
struct Layer {
  SecretPath source;  // With the version that Vault gave.
  Payload payload;
};

// Reads KV secrets. It guesses the mount, and asks Vault for it only when the guess fails, so the
// usual read is one request.
class KvReader {
 public:
  KvReader(Client& client, const KvSettings& settings) : client_(client), settings_(settings) {}

  // Every layer, or none.
  Result<std::vector<Layer>> ReadLayers();

 private:
  struct Answer {
    KvLocation location;
    Reply reply;
  };

  Result<Layer> Read(const SecretPath& secret);
  Result<Reply> Get(const KvLocation& location, int64_t version);
  Result<Answer> Ask(const KvLocation& location, int64_t version);
  Result<Answer> Find(const SecretPath& secret);
  Result<KvMount> LookUpMount(const std::string& full_path, const Error& refusal);
  static bool MayBeWrongLocation(const Answer& answer);

  Client& client_;
  const KvSettings& settings_;
  std::optional<KvMount> last_mount_;  // As Vault gave it. Layers often share one.
};

}  // namespace env_vault
