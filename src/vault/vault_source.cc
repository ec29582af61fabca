#include "vault/vault_source.h"

#include <algorithm>
#include <csignal>

#include "base/exit_hold.h"
#include "base/fingerprint.h"
#include "base/text.h"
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

class VaultSource final : public ShareableSource {
 public:
  VaultSource(const Settings& settings, const Deadline& deadline, Tracker& tracker)
      : settings_(settings), deadline_(deadline), tracker_(tracker) {}

  Status Open() {
    if (!settings_.vault_status.ok()) return settings_.vault_status;
    if (!settings_.vault_warning.empty()) tracker_.Warn(settings_.vault_warning);
    if (settings_.tls.client_cert.empty() != settings_.tls.client_key.empty())
      return BadSetting("only one of VAULT_CLIENT_CERT and VAULT_CLIENT_KEY is set; set both");
    const Result<const Login*> login = ChooseLogin(settings_);
    if (!login.ok()) return login.error();
    login_ = *login;
    Result<Url> address = ParseAddress(settings_.connection);
    if (!address.ok()) return address.error();
    address_ = std::move(*address);
    Result<TlsOptions> tls = ReadServerTrust(settings_.tls, address_);
    if (!tls.ok()) return tls.error();
    tls_ = std::move(*tls);

    tracker_.Enter(Phase::kCredential);
    if (Status read = ReadClientKey(settings_.tls, tls_); !read.ok()) return read;
    if (login_->find_credential != nullptr) {
      Result<Credential> credential = login_->find_credential(settings_.auth, deadline_, tracker_);
      if (!credential.ok()) return credential.error();
      credential_ = std::move(*credential);
    }
    Summarize();
    identity_ = MakeIdentity();
    return Ok();
  }

  WipedText Identity() const override {
    WipedText bytes = LooseIdentity();
    AddFields(bytes, {FormatSecretPaths(settings_.kv.paths)});
    for (const auto& [index, pin] : settings_.kv.pins_in_doubt)
      AddFields(bytes, {Concat(index), pin});
    return bytes;
  }

  WipedText LooseIdentity() const override {
    WipedText bytes = identity_;
    AddFields(bytes,
              {credential_.text.view(), tls_.client_key.view(), tls_.client_certificate.view()});
    for (const auto& [name, value] : settings_.connection.headers)
      AddFields(bytes, {name, value.view()});
    return bytes;
  }

  bool Claim(Snapshot& snapshot) const override {
    const KvSettings& kv = settings_.kv;
    for (size_t at = 0; at < kv.paths.size(); ++at) {
      const auto& [path, version] = kv.paths[at];
      Layer& layer = snapshot.layers.at(at);
      const bool has_api_form = kv.mount.empty() && layer.path.version != 0;
      const bool is_same = layer.path.path == path || (has_api_form && layer.IsNamedBy(path));
      const bool pin_fits = (version == 0 || version == layer.path.version) &&
                            !kv.IsPinOfAnother(at, layer.mount, layer.name);
      if (!is_same || !pin_fits) return false;
      layer.path.path = path;
    }
    return true;
  }

  bool IsPinned() const override { return settings_.kv.IsPinned(); }

  Result<Snapshot> Fetch() override {
    Result<Snapshot> snapshot = Snapshot();
    const Status entered = WithClient([&](Client& client, bool will_revoke) {
      const Duration left = deadline_.Remaining();
      const Duration reserve = std::min(left / 10, kRevocationReserve);
      const Deadline reading = will_revoke ? deadline_.Within(left - reserve) : deadline_;
      snapshot = ReadLayers(client.Until(reading), settings_.kv, tracker_);
      return deadline_.Within(kLongestRevocation);
    });
    if (!entered.ok()) return entered.error();
    if (snapshot.ok()) snapshot->reader_key = ReaderKey();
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
    if (const Status usable = CheckClientKey(tls_); !usable.ok()) return usable.error();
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
    if (!is_ours.ok()) return is_ours.error();
    const Deadline for_revoking = task(client, *is_ours);
    if (*is_ours && !token.text.empty()) Revoke(client.Until(for_revoking));
    return Ok();
  }

 private:
  WipedText ReaderKey() const {
    constexpr size_t kTooLongToGuess = 16;
    WipedText secret = credential_.text.empty() ? tls_.client_key : credential_.text;
    WipedText key;
    if (secret.size() < kTooLongToGuess) return key;
    for (const char half : {'1', '2'}) key.Append(Fingerprint(secret.Append(half).view()));
    return key;
  }

  // A new setting that can change the outcome belongs here.
  WipedText MakeIdentity() const {
    const ConnectionSettings& connection = settings_.connection;
    const AuthSettings& auth = settings_.auth;
    const KvSettings& kv = settings_.kv;
    WipedText identity;
    const auto add = [&](std::initializer_list<std::string_view> fields) {
      AddFields(identity, fields);
    };
    add({login_->name, auth.mount, auth.role});
    add({address_.Origin(), address_.socket_path, address_.target, connection.vault_namespace});
    add({connection.proxy_address, connection.vault_http_proxy, connection.https_proxy,
         connection.no_proxy, Concat(connection.allow_http, connection.disable_redirects)});
    add({tls_.trust.pem, tls_.trust.hashed_folders, Join(tls_.trust.unread, "\n"), tls_.server_name,
         Concat(tls_.verify)});
    for (const auto& [path, version] : kv.paths) {
      std::vector<std::string_view> segments = Split(path, '/');
      std::erase(segments, "data");
      add({Join(segments, "/"), Concat(version)});
    }
    add({kv.mount, Concat(kv.version),
         kv.as_of ? Concat(kv.as_of->time_since_epoch().count()) : ""});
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
    if (!reply.ok()) return reply.error();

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

Result<std::unique_ptr<ShareableSource>> OpenVault(const Settings& settings,
                                                   const Deadline& deadline, Tracker& tracker) {
  auto source = std::make_unique<VaultSource>(settings, deadline, tracker);
  if (const Status opened = source->Open(); !opened.ok()) return opened.error();
  return std::unique_ptr<ShareableSource>(std::move(source));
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
