#include "load/load.h"

#include <algorithm>

#include "cache/node_cache.h"
#include "http/curl_transport.h"
#include "vault/client.h"
#include "vault/kv_reader.h"
#include "vault/login.h"

namespace env_vault {
namespace {

// How long a job's start may wait on revoking, and how much of the deadline is kept back for it.
constexpr Duration kLongestRevocation = std::chrono::seconds(5);
constexpr Duration kRevocationReserve = std::chrono::seconds(1);

Result<std::vector<Layer>> Fetch(const Settings& settings, const Access& access,
                                 const Deadline& deadline, Reporter& reporter) {
  const auto transport = MakeCurlTransport(settings.connection, access.tls);
  if (!transport.ok()) return transport.error();
  Client client(**transport, access.address, settings.connection, deadline, reporter);
  const Result<TokenOwner> owner = Authenticate(client, settings.auth, access.credential);
  if (!owner.ok()) return owner.error();
  KvReader reader(client, settings.kv);
  if (*owner != TokenOwner::kThisLoad) return reader.ReadLayers();

  const Duration left = deadline.Remaining();
  client.set_deadline(deadline.Within(left - std::min(left / 10, kRevocationReserve)));
  Result<std::vector<Layer>> layers = reader.ReadLayers();
  client.set_deadline(deadline.Within(kLongestRevocation));
  RevokeToken(client, reporter);
  return layers;
}

}  // namespace

Result<Snapshot> Load(const Settings& settings, Clock& clock, Reporter& reporter) {
  const Deadline deadline(clock, settings.timeout);
  const Result<Access> access = FindAccess(settings, deadline, reporter);
  if (!access.ok()) return access.error();
  return Load(settings, *access, deadline, reporter);
}

Result<Snapshot> Load(const Settings& settings, const Access& access, const Deadline& deadline,
                      Reporter& reporter) {
  if (settings.tls.skip_verify && access.address.tls) {
    reporter.Warn(
        "does not verify Vault's certificate, because VAULT_SKIP_VERIFY is on: anyone on the path "
        "can take the token and steer the job; set VAULT_CACERT instead");
  }
  const auto fetch = [&] { return Fetch(settings, access, deadline, reporter); };
  if (settings.cache.folder.empty()) return Snapshot::From(fetch());
  return ReadThroughCache(settings, RequestIdentity(settings, access).view(), fetch, deadline,
                          reporter);
}

}  // namespace env_vault
