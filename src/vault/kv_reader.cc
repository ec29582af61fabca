#include "vault/kv_reader.h"

#include "base/printable.h"
#include "base/text.h"
#include "vault/as_of.h"
#include "vault/explain.h"
#include "vault/kv_reply.h"

namespace env_vault {
namespace {

// The failed read may have been a true refusal or only a wrong guess. So an outage after it
// neither allows a stale read nor ends the right to one.
Error AfterFailedRead(const Error& error) {
  return {IsOutage(error.kind) ? ErrorKind::kUndecided : error.kind,
          "while looking for the secret after a failed read, " + error.message};
}

}  // namespace

Result<std::vector<Layer>> KvReader::ReadLayers() {
  std::vector<Layer> layers;
  for (const SecretPath& secret : settings_.paths) {
    Result<Layer> layer = Read(secret);
    if (!layer.ok()) {
      Error error = layer.error();
      if (settings_.paths.size() > 1) {
        error.message.insert(0, Concat("in layer ", Printable(FormatSecretPath(secret)), ", "));
      }
      return error;
    }
    layers.push_back(std::move(*layer));
  }
  return layers;
}

Result<Layer> KvReader::Read(const SecretPath& secret) {
  const bool by_time = settings_.as_of && secret.version == 0;
  if (by_time) AwaitSettled(*settings_.as_of, client_.deadline());
  Result<Answer> answer = Find(secret);
  if (!answer.ok()) return answer.error();
  const KvLocation& location = answer->location;

  Result<Reply> reply = std::move(answer->reply);
  if (by_time) {
    const auto read = [&](int64_t version) { return Get(location, version); };
    reply = FindVersionAsOf(*settings_.as_of, std::move(*reply), read, client_.deadline());
    if (!reply.ok()) return reply.error();
  }

  const Json* object = SecretIn(*reply, location.version);
  if (object == nullptr) return ExplainFailedRead(*reply, secret.version, client_.token());
  Result<Payload> payload = ReadPayload(*object);
  if (!payload.ok()) return payload.error();
  const int64_t version = location.version == 2 ? VersionOf(*reply).value_or(0) : 0;
  return Layer{{secret.path, version}, std::move(*payload)};
}

Result<Reply> KvReader::Get(const KvLocation& location, int64_t version) {
  if (location.version == 1 && (version != 0 || settings_.as_of)) {
    return Error{ErrorKind::kSettings,
                 "the mount is KV v1, which keeps no versions for a pin or NCCL_ENV_VAULT_AS_OF to "
                 "choose from; remove that, or run `vault kv enable-versioning`"};
  }
  Result<Reply> reply =
      client_.Get(location.api_path, version == 0 ? "" : Concat("?version=", version));
  if (reply.ok() && version != 0 && VersionOf(*reply).value_or(version) != version) {
    return Error{ErrorKind::kBadReply,
                 Concat("the reply holds another version and not the pinned one, ", version,
                        "; check that no proxy before Vault drops or ignores the URL's query")};
  }
  return reply;
}

Result<KvReader::Answer> KvReader::Ask(const KvLocation& location, int64_t version) {
  Result<Reply> reply = Get(location, version);
  if (!reply.ok()) return reply.error();
  return Answer{location, std::move(*reply)};
}

bool KvReader::MayBeWrongLocation(const Answer& answer) {
  const Reply& reply = answer.reply;
  if (VersionOf(reply) || reply.Says("invalid token") || !reply.malformed.empty()) return false;
  if (reply.status == 200) return SecretIn(reply, answer.location.version) == nullptr;
  return reply.status == 403 || reply.status == 404;
}

Result<KvReader::Answer> KvReader::Find(const SecretPath& secret) {
  const std::string path = FullPath(settings_, secret.path);
  const bool accept_api_form = settings_.mount.empty();
  const bool known = last_mount_ && Holds(*last_mount_, path);
  const KvLocation guess =
      Locate(known ? *last_mount_ : GuessMount(settings_, path), path, accept_api_form);
  Result<Answer> answer = Ask(guess, secret.version);
  if (!answer.ok() || settings_.version != 0 || !MayBeWrongLocation(*answer)) return answer;

  const Result<KvMount> mount =
      LookUpMount(path, ExplainFailedRead(answer->reply, secret.version, client_.token()));
  if (!mount.ok()) return mount.error();
  last_mount_ = *mount;
  const KvLocation found = Locate(*mount, path, accept_api_form);
  if (found != guess) answer = Ask(found, secret.version);

  // Last, a secret whose own name starts with data/, which is how `vault kv get` takes it.
  const KvLocation literal = Locate(*mount, path, false);
  if (literal != found && answer.ok() && MayBeWrongLocation(*answer)) {
    Result<Answer> other = Ask(literal, secret.version);
    if (!other.ok()) return AfterFailedRead(other.error());
    if (VersionOf(other->reply)) return other;
  }
  return answer;
}

// If Vault will not say, the `refusal` of the first read stands.
Result<KvMount> KvReader::LookUpMount(const std::string& full_path, const Error& refusal) {
  const Result<Reply> reply = client_.Get("sys/internal/ui/mounts/" + full_path);
  if (!reply.ok()) return AfterFailedRead(reply.error());
  if (reply->Says("invalid token")) {
    return Error{refusal.kind,
                 Concat(refusal.message, "; that read used up the token, so on another layout ",
                        "than KV v2 at the first segment set NCCL_ENV_VAULT_MOUNT and ",
                        "NCCL_ENV_VAULT_KV_VERSION")};
  }
  std::optional<KvMount> mount = ReadMount(reply->body, full_path);
  if (reply->status != 200 || !mount) return refusal;
  return std::move(*mount);
}

}  // namespace env_vault
