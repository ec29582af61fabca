#include "load/load.h"

#include <algorithm>

#include "http/curl_transport.h"
#include "vault/client.h"
#include "vault/credential.h"
#include "vault/kv_reader.h"
#include "vault/login.h"

namespace env_vault {
namespace {

// How long a job's start may wait on revoking, and how much of the deadline is kept back for it.
constexpr Duration kLongestRevocation = std::chrono::seconds(5);
constexpr Duration kRevocationReserve = std::chrono::seconds(1);

// What a load takes from this machine before it contacts Vault.
struct Access {
  Url address;
  TlsConfig tls;
  Credential credential;
};

Result<Access> FindAccess(const Settings& settings, const Deadline& deadline) {
  Result<Url> address = ParseAddress(settings.connection);
  if (!address.ok()) return address.error();
  Result<TlsConfig> tls = LoadTlsConfig(settings.tls, *address);
  if (!tls.ok()) return tls.error();
  Result<Credential> credential = FindCredential(settings.auth, deadline);
  if (!credential.ok()) return credential.error();
  return Access{std::move(*address), std::move(*tls), std::move(*credential)};
}

Result<Snapshot> ReadSecret(Client& client, const KvSettings& settings) {
  Result<Layer> layer = KvReader(client, settings).Read(settings.path);
  if (!layer.ok()) return layer.error();
  Snapshot snapshot;
  snapshot.layers.push_back(std::move(*layer));
  return snapshot;
}

Result<Snapshot> Fetch(const Settings& settings, const Access& access, const Deadline& deadline,
                       Reporter& reporter) {
  const auto transport = MakeCurlTransport(settings.connection, access.tls);
  if (!transport.ok()) return transport.error();
  Client client(**transport, access.address, settings.connection, deadline, reporter);
  const Result<TokenOwner> owner = Authenticate(client, settings.auth, access.credential);
  if (!owner.ok()) return owner.error();
  if (*owner != TokenOwner::kThisLoad) return ReadSecret(client, settings.kv);

  const Duration left = deadline.Remaining();
  client.set_deadline(deadline.Within(left - std::min(left / 10, kRevocationReserve)));
  Result<Snapshot> snapshot = ReadSecret(client, settings.kv);
  client.set_deadline(deadline.Within(kLongestRevocation));
  RevokeToken(client, reporter);
  return snapshot;
}

}  // namespace

Result<Snapshot> Load(const Settings& settings, Clock& clock, Reporter& reporter) {
  const Deadline deadline(clock, settings.timeout);
  const Result<Access> access = FindAccess(settings, deadline);
  if (!access.ok()) return access.error();
  if (settings.tls.skip_verify && access->address.tls) {
    reporter.Warn(
        "does not verify Vault's certificate, because VAULT_SKIP_VERIFY is on: anyone on the path "
        "can take the token and steer the job; set VAULT_CACERT instead");
  }
  return Fetch(settings, *access, deadline, reporter);
}

}  // namespace env_vault
