#include "load/access.h"

#include "base/text.h"

namespace env_vault {

Result<Access> FindAccess(const Settings& settings, const Deadline& deadline, Reporter& reporter) {
  Result<Url> address = ParseAddress(settings.connection);
  if (!address.ok()) return address.error();
  Result<TlsConfig> tls = LoadTlsConfig(settings.tls, *address);
  if (!tls.ok()) return tls.error();
  Result<Credential> credential = FindCredential(settings.auth, deadline, reporter);
  if (!credential.ok()) return credential.error();
  return Access{std::move(*address), std::move(*tls), std::move(*credential)};
}

Secret RequestIdentity(const Settings& settings, const Access& access) {
  Secret identity;
  // Each field carries its length, so that no two lists of fields give the same bytes.
  const auto add = [&](std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) {
      identity.Append(Concat(field.size(), ":")).Append(field);
    }
  };
  const auto& [address, tls, credential] = access;
  const ConnectionSettings& connection = settings.connection;
  const KvSettings& kv = settings.kv;
  add({credential.secret.view(), tls.identity.key.view(), tls.identity.certificate.view()});
  add({settings.auth.method->name, settings.auth.mount, settings.auth.role});
  add({address.Origin(), address.socket_path, address.target, connection.vault_namespace});
  add({connection.proxy_address, connection.vault_http_proxy, connection.https_proxy,
       connection.no_proxy, Concat(connection.allow_http, connection.disable_redirects)});
  add({tls.trust.pem, tls.trust.hashed_folders, Join(tls.trust.unread, "\n"), tls.server_name,
       Concat(tls.verify)});
  add({FormatSecretPaths(kv.paths), kv.mount, Concat(kv.version),
       kv.as_of ? Concat(kv.as_of->time_since_epoch().count()) : ""});
  return identity;
}

}  // namespace env_vault
