#include "load/load.h"

#include "http/curl_transport.h"
#include "http/trust.h"
#include "vault/client.h"
#include "vault/credential.h"
#include "vault/kv_reader.h"

namespace env_vault {

Result<Snapshot> Load(const Settings& settings, Clock& clock, Reporter& reporter) {
  const Deadline deadline(clock, settings.timeout);
  const Result<Url> address = ParseAddress(settings.connection);
  if (!address.ok()) return address.error();
  Result<Trust> trust = address->tls ? LoadTrust(settings.tls) : Trust();
  if (!trust.ok()) return trust.error();
  Result<Credential> credential = FindCredential(settings.auth, deadline);
  if (!credential.ok()) return credential.error();

  const auto transport = MakeCurlTransport(settings.connection, std::move(*trust));
  if (!transport.ok()) return transport.error();
  Client client(**transport, *address, settings.connection, deadline, reporter);
  client.set_token(std::move(*credential));

  Result<Layer> layer = KvReader(client, settings.kv).Read(settings.kv.path);
  if (!layer.ok()) return layer.error();
  Snapshot snapshot;
  snapshot.layers.push_back(std::move(*layer));
  return snapshot;
}

}  // namespace env_vault
