#include "vault/vault_source.h"

#include <algorithm>
#include <csignal>

#include "base/exit_hold.h"
#include "base/text.h"
#include "vault/cache/node_cache.h"
#include "vault/client.h"
#include "vault/explain.h"
#include "vault/kv_reader.h"
#include "vault/logins/login.h"
#include "vault/route.h"
#include "vault/tls_files.h"

namespace env_vault {
namespace {

// A job may wait this long on revoking, and this much of the deadline is kept back for it.
constexpr Duration kLongestRevocation = std::chrono::seconds(5);
constexpr Duration kRevocationReserve = std::chrono::seconds(1);

// Each field carries its length, so that no two lists of fields give the same bytes.
void AddFields(WipedText& to, std::initializer_list<std::string_view> fields) {
  for (const std::string_view field : fields) to.Append(Concat(field.size(), ":")).Append(field);
}

class VaultSource {
 public:
  VaultSource(const Settings& settings, const Deadline& deadline, Tracker& tracker)
      : settings_(settings), deadline_(deadline), tracker_(tracker) {}

  Status Open() {
    if (!settings_.vault_status.ok()) return settings_.vault_status;
    if (!settings_.vault_warning.empty()) tracker_.Warn(settings_.vault_warning);
    if (settings_.tls.client_cert.empty() != settings_.tls.client_key.empty())
      return BadSetting("only one of VAULT_CLIENT_CERT and VAULT_CLIENT_KEY is set; set both");
    const Result<const Login*> login = ChooseLogin(settings_);
    RETURN_IF_ERROR(login);
    login_ = *login;
    Result<Url> address = ParseAddress(settings_.connection);
    RETURN_IF_ERROR(address);
    address_ = std::move(*address);
    Result<TlsOptions> tls = ReadServerTrust(settings_.tls, address_);
    RETURN_IF_ERROR(tls);
    tls_ = std::move(*tls);

    tracker_.Enter(Phase::kCredential);
    RETURN_IF_ERROR(ReadClientKey(settings_.tls, tls_));
    if (login_->find_credential != nullptr) {
      Result<Credential> credential = login_->find_credential(settings_.auth, deadline_, tracker_);
      RETURN_IF_ERROR(credential);
      credential_ = std::move(*credential);
    }
    Summarize();
    identity_ = MakeIdentity();
    return Ok();
  }

  WipedText Identity() const {
    WipedText bytes = identity_;
    AddFields(bytes,
              {credential_.text.view(), tls_.client_key.view(), tls_.client_certificate.view()});
    for (const auto& [name, value] : settings_.connection.headers)
      AddFields(bytes, {name, value.view()});
    return bytes;
  }

  Result<Snapshot> Fetch() {
    Result<Snapshot> snapshot = Snapshot();
    const Status entered = WithClient([&](Client& client, bool will_revoke) {
      const Duration left = deadline_.Remaining();
      const Duration reserve = std::min(left / 10, kRevocationReserve);
      const Deadline reading = will_revoke ? deadline_.Within(left - reserve) : deadline_;
      snapshot = ReadLayers(client.Until(reading), settings_.kv, tracker_);
      return deadline_.Within(kLongestRevocation);
    });
    RETURN_IF_ERROR(entered);
    return snapshot;
  }

  // Logs in for `task`. That gives the deadline for any revocation.
  Status WithClient(const std::function<Deadline(Client&, bool will_revoke)>& task) {
    tracker_.Enter(Phase::kConnection);
    const std::unique_ptr<Transport> transport = MakeCurlTransport(tls_);
    if (!transport) {
      return Error{ErrorKind::kSystem, "libcurl could not start; check memory and OPENSSL_CONF"};
    }
    tracker_.Enter(Phase::kCredential);
    RETURN_IF_ERROR(CheckClientKey(tls_));
    Credential token;
    const auto renew = [&] {
      ReadCredentialAgain();
      if (!login_->sends_request()) token = credential_;
    };
    Client client{
        *transport, address_, tls_.trust.origin, settings_.connection, deadline_, tracker_,
        token,      renew};
    // A cache may have kept us waiting since the credential was read.
    ReadCredentialAgain();
    const Result<bool> is_ours = LogIn(client);
    RETURN_IF_ERROR(is_ours);
    const Deadline for_revoking = task(client, *is_ours);
    if (*is_ours && !token.text.empty()) Revoke(client.Until(for_revoking));
    return Ok();
  }

 private:
  // Which data is asked for, by whom, and on which route.
  WipedText MakeIdentity() const {
    const ConnectionSettings& connection = settings_.connection;
    const AuthSettings& auth = settings_.auth;
    WipedText identity;
    const auto add = [&](std::initializer_list<std::string_view> fields) {
      AddFields(identity, fields);
    };
    add({login_->name, auth.mount, auth.role});
    for (const auto& [name, value] : settings_.choice) add({value});
    add({FormatSecretPaths(settings_.kv.paths)});
    add({connection.proxy_address, connection.vault_http_proxy, connection.https_proxy,
         connection.no_proxy, Concat(connection.allow_http, connection.disable_redirects)});
    add({tls_.trust.pem, tls_.trust.hashed_folders, Join(tls_.trust.unread, "\n"), tls_.server_name,
         Concat(tls_.verify)});
    return identity;
  }

  // Files may have been rotated. One that is half written, or gone, leaves us with what we had.
  void ReadCredentialAgain() {
    TlsOptions fresh;
    if (ReadClientKey(settings_.tls, fresh).ok() &&
        fresh.client_certificate.view() != tls_.client_certificate.view() &&
        CheckClientKey(fresh).ok()) {
      tls_.client_certificate = std::move(fresh.client_certificate);
      tls_.client_key = std::move(fresh.client_key);
    }
    if (login_->find_credential == nullptr) return;
    Result<Credential> found =
        login_->find_credential(settings_.auth, deadline_.Within({}), tracker_);
    if (found.ok() && !found->text.empty() && found->origin == credential_.origin)
      credential_ = std::move(*found);
  }

  void Summarize() const {
    std::string credential = "token from " + credential_.origin;
    if (credential_.text.empty())
      credential = "no token of our own; an Agent or Proxy must add one";
    if (login_->sends_request()) credential = Concat("ready for the ", login_->name, " login");
    tracker_.Summarize(Phase::kCredential, credential);

    const std::string trust = tls_.verify ? ", verified by " + tls_.trust.origin : ", NOT verified";
    tracker_.Summarize(Phase::kConnection,
                       address_.Describe() + (address_.tls ? trust : ", without TLS"));
    if (tls_.verify || !address_.tls) return;
    tracker_.Warn(
        "does not verify Vault's certificate, because VAULT_SKIP_VERIFY is on: anyone on the path "
        "can take the token and steer the job; set VAULT_CACERT instead");
  }

  // Gives `client` its token, and says whether that is ours to revoke.
  Result<bool> LogIn(Client& client) const {
    if (!login_->sends_request()) {
      client.token = credential_;
      return false;
    }
    const AuthSettings& auth = settings_.auth;
    if (login_->role_is_secret) client.secrets.emplace_back(auth.role);
    const auto body = [&] {
      const std::string_view credential = client.secrets.emplace_back(credential_.text).view();
      Json json = Json::Object();
      if (!auth.role.empty()) json.Add(Json::String(auth.role), login_->role_member);
      if (!credential.empty()) json.Add(Json::String(credential), login_->credential_member);
      return json;
    };
    const std::string_view mount = auth.mount.empty() ? login_->name : auth.mount;
    const bool spends = login_->spends_credential && !credential_.text.empty();
    const Result<Reply> reply = client.LogIn(Concat("auth/", mount, "/login"), body, spends);
    RETURN_IF_ERROR(reply);

    const Json& granted = reply->body["auth"];
    const std::string_view token = granted["client_token"].AsString();
    if (reply->status != 200 || token.empty() || HasControlCharacter(token)) {
      return ExplainFailedLogin(*reply, *login_, settings_.connection);
    }
    client.token = {WipedText(token), Concat("the ", login_->name, " login")};
    // An Agent or Proxy may hand one cached login to every rank, or swap in its own token and have
    // that revoked. A batch token cannot be revoked, and costs Vault nothing.
    return !reply->through_agent && granted["token_type"].AsString() != "batch";
  }

  // A failure only leaves a token to expire, so it changes neither the outcome nor the phase.
  void Revoke(const Client& client) const {
    const Phase phase = tracker_.Enter(Phase::kCredential);
    const Result<Reply> reply = client.Post("auth/token/revoke-self");
    tracker_.Enter(phase);
    // A token that is already invalid has spent its last use.
    if (reply.ok() && (reply->status / 100 == 2 || reply->Says("invalid token"))) return;
    tracker_.Inform(Concat("left its login's token to expire, as revoking it failed: ",
                           reply.ok() ? reply->Summary() : reply.error().message,
                           "; give the role the default policy, or token_type=batch"));
  }

  const Settings& settings_;
  const Deadline& deadline_;
  Tracker& tracker_;
  const Login* login_ = nullptr;
  Url address_;
  TlsOptions tls_;
  Credential credential_;
  WipedText identity_;  // Made before a fetch can repair the trust.
};

}  // namespace

Result<Snapshot> ReadVault(const Settings& settings, const Deadline& deadline, Tracker& tracker) {
  RETURN_IF_ERROR(JoinOpenSsl());
  struct AtEnd {
    ~AtEnd() { LeaveOpenSsl(); }
  } const at_end;
  VaultSource source(settings, deadline, tracker);
  RETURN_IF_ERROR(source.Open());
  if (settings.cache.folder.empty()) return source.Fetch();
  return ReadThroughCache(
      {[&] { return source.Identity(); }, [&] { return source.Fetch(); }, settings.kv.IsPinned()},
      settings.cache, deadline, tracker);
}

Status WithVaultClient(const Settings& settings, Tracker& tracker,
                       const std::function<void(Client&)>& task) {
  const Deadline deadline(system_clock, settings.timeout);
  VaultSource source(settings, deadline, tracker);
  signal(SIGPIPE, SIG_IGN);  // libcurl may raise it.
  Status status = JoinOpenSsl();
  if (status.ok()) status = source.Open();
  if (!status.ok()) return status;
  // A person may take any time to answer a command.
  return source.WithClient([&](Client& client, bool /*will_revoke*/) {
    task(client);
    return Deadline(system_clock, kLongestRevocation);
  });
}

}  // namespace env_vault
