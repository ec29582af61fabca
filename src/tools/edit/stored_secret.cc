#include "tools/edit/stored_secret.h"

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "tools/edit/difference.h"
#include "vault/explain.h"
#include "vault/kv_reader.h"

namespace env_vault {
namespace {

// Vault takes no larger request by default. A secret must be read before it can be repaired.
constexpr size_t kMaxStoredBytes = 32 << 20;
constexpr int64_t kMostDeletedInARow = 100;

std::string WhyNotWritten(const Result<Reply>& reply) {
  if (!reply.ok()) return reply.error().message;
  std::string_view meaning = "check Vault's log";
  if (reply->Says("check-and-set"))
    meaning = "the secret has changed since it was read; run apply again";
  if (reply->status == 403)
    meaning =
        "the token may not write this secret; it needs create and update, as in nccl-write.hcl";
  if (reply->DisownsToken()) meaning = "the token has expired or is used up; get a new one";
  return Concat("Vault answered ", reply->Summary(), ": ", meaning);
}

}  // namespace

std::string_view Version::StateName() const {
  constexpr std::string_view kNames[] = {"live", "deleted", "destroyed", "missing"};
  return kNames[state];
}

WallTime Version::Created() const { return ParseRfc3339(time).value_or(WallTime()); }

Status StoredSecret::Open(Job job, const std::string& path,
                          const std::function<Status(StoredSecret&)>& task) {
  if (!path.empty()) job.environment[kPathName] = path;
  const auto check_path = [&](const Settings& settings) -> Status {
    const bool is_blank = !path.empty() && Trim(path).empty();
    if (settings.kv.paths.size() == 1 && settings.kv.paths.front().version == 0 && !is_blank)
      return Ok();
    return BadSetting(
        Concat(path.empty() ? kPathName : "PATH",
               " is not one secret without a version; give one as PATH, such as secret/nccl"));
  };
  const auto failed = [](const std::string& paths) { return "could not read " + paths; };
  const auto find = [&](const Client& client, const Settings& settings) -> Status {
    Result<StoredSecret> secret = Find(client, settings, settings.kv.paths.front().path);
    return secret.ok() ? task(*secret) : secret.error();
  };
  return WithVault(job, SayProgress, check_path, failed, find);
}

Result<StoredSecret> StoredSecret::Find(const Client& client, const Settings& settings,
                                        const std::string& path) {
  StoredSecret secret(client, settings, path);
  const Status found = secret.ReadNewest();
  if (found.ok()) return secret;
  return Error{found.error().kind,
               Concat("could not read ", Printable(path), ": ", found.error().message)};
}

StoredSecret::StoredSecret(Client client, const Settings& settings, std::string path)
    : client_(std::move(client)), settings_(settings), path_(std::move(path)) {
  client_.max_secret_bytes = kMaxStoredBytes;
}

Client StoredSecret::FreshClient() const {
  return client_.Until(Deadline(system_clock, settings_.timeout));
}

std::string StoredSecret::Describe(const Version& version) const {
  const std::string name = Printable(FormatSecretPath({path_, version.number}));
  return version.state == Version::kLive ? name : Concat(name, " (", version.StateName(), ")");
}

Status StoredSecret::ReadNewest() {
  const Result<Reply> reply = FindSecret(client_, settings_.kv, path_, location_);
  if (reply.ok() && location_.version != 2) return HasNoVersions(path_, "for check-and-set");
  Result<Version> version = VersionIn(reply, 0);
  RETURN_IF_ERROR(version);
  newest_ = std::move(*version);
  if (const std::optional<WallTime> date = reply->date) clock_lead_ = system_clock.Now() - *date;
  return Ok();
}

Result<Version> StoredSecret::VersionIn(const Result<Reply>& reply, int64_t number) const {
  RETURN_IF_ERROR(reply);
  const std::optional<int64_t> found = VersionOf(*reply);
  const bool is_missing =
      reply->status == 404 && !reply->IsForeignError() && reply->complaint.empty();
  if (!found && is_missing) return Version{number};
  if (!found) return ExplainFailedRead(*reply, number, client_.token);
  const Json& metadata = reply->body["data"]["metadata"];
  Version version{
      *found, metadata["destroyed"].text.view() == "true" ? Version::kDestroyed : Version::kDeleted,
      std::string(metadata["created_time"].AsString())};
  if (const Json* entries = SecretIn(*reply, 2)) {
    version.state = Version::kLive;
    version.entries = *entries;
    version.expires = DeletionOf(*reply);
  }
  return version;
}

Result<Version> StoredSecret::Read(int64_t number) {
  return VersionIn(GetVersion(FreshClient(), location_.api_path, number), number);
}

Result<Version> StoredSecret::LastLive(int64_t number) {
  for (int64_t at = number; at > 0 && number - at < kMostDeletedInARow; --at) {
    Result<Version> version = at == newest_.number ? Result<Version>(newest_) : Read(at);
    if (!version.ok()) {
      return Error{version.error().kind, Concat("could not read ", Printable(path_), "@", at, ": ",
                                                version.error().message)};
    }
    // Vault prunes the oldest first, so none is left below a missing one.
    if (version->state == Version::kLive || version->state == Version::kMissing) return version;
  }
  return Version();
}

std::map<int64_t, std::string> StoredSecret::ReadWriters() {
  const std::string& mount = location_.mount;
  const Result<Reply> reply =
      FreshClient().Get(Concat(mount, "/metadata", location_.name.substr(mount.size())));
  std::map<int64_t, std::string> writers;
  if (!reply.ok()) return writers;
  for (const Json& version : reply->body["data"]["versions"].children)
    writers[ParseDecimal(version.name).value_or(0)] = version["created_by"]["actor"].AsString();
  return writers;
}

Status StoredSecret::Write(const Json& entries) {
  for (const Json& entry : entries.children) {
    if (entry.text.size() >= 8) client_.secrets.push_back(entry.text);  // An error may echo it.
  }
  bool was_repeated = false;
  Client writer = FreshClient();
  writer.before_retry = [&] {
    was_repeated = true;
    client_.before_retry();
  };
  // Check-and-set makes it safe to repeat the request: at most one copy can succeed.
  const Json options = Json::Object({{"cas", Json::Number(newest_.number)}});
  const Result<Reply> reply =
      writer.Post(location_.api_path, Json::Object({{"options", options}, {"data", entries}}));
  const int64_t next = newest_.number + 1;
  if (reply.ok() && reply->status == 200 && reply->body["data"]["version"].AsCount() == next) {
    newest_ = {.number = next,
               .state = Version::kLive,
               .expires = ParseRfc3339(reply->body["data"]["deletion_time"].AsString())};
    return Ok();
  }

  // The first copy may have succeeded with its reply lost, so only Vault can say what it holds.
  const Result<Version> after = Read(next);
  if (after.ok() && after->state == Version::kLive && Compare(after->entries, entries).empty()) {
    newest_ = *after;
    return Ok();
  }
  const bool is_refused = reply.ok() && reply->status / 100 == 4 && !was_repeated;
  return Error{ErrorKind::kRefused,
               Concat("could not write ", Printable(path_), ": ", WhyNotWritten(reply), "; ",
                      WhatVaultHolds(after, is_refused))};
}

std::string StoredSecret::WhatVaultHolds(const Result<Version>& after, bool is_refused) {
  const int64_t next = newest_.number + 1;
  if (after.ok() && after->state == Version::kLive)
    return Concat("nothing was written, and version ", next, " is someone else's");
  const Result<Version> now = after.ok() ? Read(0) : after.error();
  const auto name = [](int64_t number) {
    return number == 0 ? "no version" : Concat("version ", number);
  };
  if (!now.ok()) {
    return is_refused ? "nothing was written"
                      : Concat("Vault holds ", name(newest_.number),
                               " or, if the write arrived, exactly one more; run `nccl-vault diff` "
                               "to see which");
  }
  const std::string holds = Concat(
      now->number == newest_.number ? "Vault still holds " : "Vault now holds ", name(now->number));
  if (is_refused) return "nothing was written, and " + holds;
  if (now->number == newest_.number)
    return Concat(holds, ", though a write that is on its way may yet become version ", next);
  return Concat(holds, ", and version ", next,
                ", which may have been this write, can no longer be read; run `nccl-vault diff`");
}

Status StoredSecret::CheckUnchanged() {
  const Result<Version> now = Read(0);
  RETURN_IF_ERROR(now);
  if (now->number == newest_.number && now->state == newest_.state && now->time == newest_.time)
    return Ok();
  return Error{ErrorKind::kRefused, Concat("someone has changed the secret meanwhile, to ",
                                           Describe(*now), "; run apply again")};
}

}  // namespace env_vault
