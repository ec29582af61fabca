#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/json.h"
#include "launch/outlook.h"
#include "vault/client.h"
#include "vault/kv_layout.h"

namespace env_vault {

// One version of a secret as Vault has it, which may break the payload rules.
struct Version {
  enum State { kLive, kDeleted, kDestroyed, kMissing };

  std::string_view StateName() const;
  WallTime Created() const;

  int64_t number = 0;  // 0 if the secret has never been written.
  State state = kMissing;
  std::string time;
  std::optional<WallTime> expires;  // When Vault will delete it, if it is live.
  Json entries = Json::Object();    // Empty unless it is live.
};

// The KV v2 secret that `diff`, `apply`, `history` and `sync` work on. Each call has a deadline of
// its own, since a person may take any time to answer.
class StoredSecret {
 public:
  // Logs in, finds the secret and runs `task`. With an empty `path` it is the job's one layer.
  static Status Open(Job job, const std::string& path,
                     const std::function<Status(StoredSecret&)>& task);

  // The arguments must outlive the result.
  static Result<StoredSecret> Find(const Client& client, const Settings& settings,
                                   const std::string& path);

  const std::string& path() const { return path_; }
  const Settings& settings() const { return settings_; }
  const KvLocation& location() const { return location_; }
  const Version& newest() const { return newest_; }

  // How far this machine's clock was ahead of Vault's at Find, if Vault gave its time.
  std::optional<Duration> clock_lead() const { return clock_lead_; }

  // Gives "secret/nccl@7", and says so if that is not live.
  std::string Describe(const Version& version) const;

  // A version that was never written, or has been pruned, is kMissing. 0 is the newest.
  Result<Version> Read(int64_t number);

  // Gives the newest live version that is not above `number`, or a missing one. It looks at 100.
  Result<Version> LastLive(int64_t number);

  // Gives who wrote each version, as far as Vault keeps that and the token may read it.
  std::map<int64_t, std::string> ReadWriters();

  // Check-and-set alone would miss a version that was undeleted, or made again under its number.
  Status CheckUnchanged();

  // Writes the version after newest(), or none. An error says which versions Vault may then hold.
  // After a success, newest() is that version, perhaps without its entries.
  Status Write(const Json& entries);

 private:
  StoredSecret(Client client, const Settings& settings, std::string path);

  Client FreshClient() const;
  Status ReadNewest();
  std::string WhatVaultHolds(const Result<Version>& after, bool is_refused);
  Result<Version> VersionIn(const Result<Reply>& reply, int64_t number) const;

  Client client_;
  const Settings& settings_;
  std::string path_;
  KvLocation location_;
  Version newest_;
  std::optional<Duration> clock_lead_;
};

}  // namespace env_vault
