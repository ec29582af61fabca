#include "vault/kv_reader.h"

#include "base/printable.h"
#include "base/text.h"
#include "vault/as_of.h"
#include "vault/explain.h"
#include "vault/kv_layout.h"
#include "vault/retry.h"

namespace env_vault {
namespace {

// A standby that lags knows a fresh version within a second or two.
constexpr Duration kLongestLag = std::chrono::seconds(3);

// The failed read may have been a true refusal or only a wrong guess. So an outage after it
// neither allows a stale read nor ends the right to one.
Error AfterFailedRead(const Error& error) {
  return {IsOutage(error.kind) ? ErrorKind::kUndecided : error.kind,
          "while looking for the secret after a failed read, " + error.message};
}

bool MayBeWrongLocation(const Reply& reply, const KvLocation& location) {
  if (VersionOf(reply) || reply.Says("invalid token") || !reply.malformed.empty()) return false;
  if (IsWrapped(reply) || reply.IsForeignError() || reply.Says("namespace not found")) return false;
  if (reply.status == 200) return SecretIn(reply, location.version) == nullptr;
  return reply.status == 403 || reply.status == 404;
}

struct KvReader {
  // `secret` is the path at `index` of the settings.
  Result<Layer> Read(const SecretPath& secret, size_t index) {
    tracker.Enter(Phase::kRead);
    const bool by_time = settings.as_of && secret.version == 0;
    if (by_time) AwaitSettled(*settings.as_of, client.deadline);
    KvLocation location;
    Result<Reply> reply = Find(secret, location);
    if (reply.ok() && secret.version != 0 &&
        settings.IsPinOfAnother(index, location.mount, location.name))
      return Read({secret.path}, index);
    if (reply.ok() && secret.version != 0)
      reply = OutwaitLag(std::move(*reply), location, secret.version);
    if (reply.ok() && by_time) {
      const auto read = [&](int64_t version) { return Get(location, version); };
      reply = FindVersionAsOf(*settings.as_of, std::move(*reply), read, client.deadline);
    }
    RETURN_IF_ERROR(reply);
    const Json* object = SecretIn(*reply, location.version);
    if (object == nullptr) return ExplainFailedRead(*reply, secret.version, client.token);

    tracker.Enter(Phase::kPayload);
    Result<Payload> payload = ReadPayload(*object);
    RETURN_IF_ERROR(payload);
    const int64_t version = location.version == 2 ? VersionOf(*reply).value_or(0) : 0;
    return Layer{{secret.path, version},
                 std::move(*payload),
                 version == 0 ? std::nullopt : CreationOf(*reply),
                 location.mount,
                 location.name,
                 std::nullopt,
                 version == 0 ? std::nullopt : DeletionOf(*reply)};
  }

  Result<Reply> Get(const KvLocation& location, int64_t version) {
    if (location.version == 1 && (version != 0 || settings.as_of))
      return HasNoVersions(location.name, "for a pin or NCCL_ENV_VAULT_AS_OF to choose from");
    return GetVersion(client, location.api_path, version);
  }

  // Vault says nothing more about a version that was never written, is pruned, or has not yet come
  // to this node.
  Result<Reply> OutwaitLag(Result<Reply> reply, const KvLocation& location, int64_t version) {
    const Deadline patience =
        client.deadline.Within(std::min(kLongestLag, client.deadline.Remaining() / 2));
    RetrySchedule schedule(patience, client.settings.max_retries, RandomSeed());
    while (reply->status == 404 && reply->body["errors"].type == Json::Type::kArray &&
           reply->complaint.empty()) {
      const std::optional<Duration> pause = schedule.NextPause(std::nullopt);
      if (!pause) break;
      patience.Sleep(*pause);
      reply = Get(location, version);
      if (!reply.ok()) return AfterFailedRead(reply.error());
    }
    return reply;
  }

  // Sets `location` to where the reply that it gives came from.
  Result<Reply> Find(const SecretPath& secret, KvLocation& location) {
    const std::string path = FullPath(settings.mount, secret.path);
    const bool accept_api_form = settings.mount.empty();
    const bool known = last_mount && Holds(*last_mount, path);
    const KvLocation guess =
        Locate(known ? *last_mount : GuessMount(settings, path), path, accept_api_form);
    location = guess;
    Result<Reply> reply = Get(guess, secret.version);
    if (!reply.ok() || settings.version != 0 || !MayBeWrongLocation(*reply, guess)) return reply;

    const Result<KvMount> mount =
        LookUpMount(path, ExplainFailedRead(*reply, secret.version, client.token));
    RETURN_IF_ERROR(mount);
    last_mount = *mount;
    location = Locate(*mount, path, accept_api_form);
    if (location != guess) reply = Get(location, secret.version);

    // The last try is a secret whose own name starts with data/, as `vault kv get` takes it.
    const KvLocation literal = Locate(*mount, path, false);
    if (literal == location || !reply.ok() || !MayBeWrongLocation(*reply, location)) return reply;
    Result<Reply> other = Get(literal, secret.version);
    if (!other.ok()) return AfterFailedRead(other.error());
    if (!VersionOf(*other)) return reply;
    location = literal;
    return other;
  }

  // If Vault will not say, the `failure` of the first read stands.
  Result<KvMount> LookUpMount(const std::string& full_path, const Error& failure) {
    const Result<Reply> reply = client.Get("sys/internal/ui/mounts/" + full_path);
    if (!reply.ok()) return AfterFailedRead(reply.error());
    if (reply->Says("invalid token")) {
      return Error{failure.kind,
                   Concat(failure.message, "; that read used up the token, so on another layout ",
                          "than KV v2 at the first segment set NCCL_ENV_VAULT_MOUNT and ",
                          "NCCL_ENV_VAULT_KV_VERSION")};
    }
    std::optional<KvMount> mount = ReadMount(reply->body, full_path);
    if (reply->status != 200 || !mount) return failure;
    return std::move(*mount);
  }

  const Client& client;
  const KvSettings& settings;
  Tracker& tracker;
  std::optional<KvMount> last_mount;  // The mount that Vault named last, which layers often share.
};

}  // namespace

Result<Reply> GetVersion(const Client& client, const std::string& api_path, int64_t version) {
  Result<Reply> reply = client.Get(api_path, version == 0 ? "" : Concat("?version=", version));
  if (reply.ok() && version != 0 && VersionOf(*reply).value_or(version) != version) {
    return Error{ErrorKind::kBadReply,
                 Concat("the reply holds another version and not the pinned one, ", version,
                        "; check that no proxy before Vault drops or ignores the URL's query")};
  }
  return reply;
}

Result<Reply> FindSecret(const Client& client, const KvSettings& settings, const std::string& path,
                         KvLocation& location) {
  return KvReader{client, settings, client.tracker}.Find({path}, location);
}

Result<Snapshot> ReadLayers(const Client& client, const KvSettings& settings, Tracker& tracker) {
  KvReader reader{client, settings, tracker};
  Snapshot snapshot;
  for (const SecretPath& secret : settings.paths) {
    Result<Layer> layer = reader.Read(secret, snapshot.layers.size());
    if (!layer.ok()) {
      Error error = layer.error();
      if (settings.paths.size() > 1) {
        error.message.insert(0, Concat("in layer ", Printable(FormatSecretPath(secret)), ", "));
      }
      return error;
    }
    snapshot.layers.push_back(std::move(*layer));
  }
  return snapshot;
}

}  // namespace env_vault
