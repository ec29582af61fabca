#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "mock-vault/messages.h"
#include "mock-vault/target.h"

namespace mock_vault {

// KV mounts and their secrets. Not thread-safe. A change to a path under no mount, or to a version
// that does not exist, throws.
class KvStore {
 public:
  void Mount(const std::string& path, int kv_version);

  // A path is as for `vault kv`: "secret/nccl".
  int Put(const std::string& path, const std::string& json, Time now);
  void Delete(const std::string& path, int version, Time now);
  void Destroy(const std::string& path, int version);
  void SetMaxVersions(const std::string& path, int count);
  void SetDeleteAfter(const std::string& path, std::chrono::seconds delay);

  void RequireCas(const std::string& mount);

  // The mount that holds `path`, with its trailing slash.
  std::optional<std::string> MountOf(const std::string& path) const;
  Reply DescribeMount(const std::string& mount) const;

  // `target.path` is an API path: "secret/data/nccl".
  Reply Read(const Target& target, Time now) const;

  // For KV v2 only.
  Reply Write(const std::string& api_path, const std::string& body, Time now);

 private:
  struct Version {
    std::string json;
    Time created;
    std::optional<Time> deletion;
    bool destroyed = false;
  };
  struct Secret {
    std::map<long long, Version> versions;  // KV v1 has only version 0.
    int current = 0;
    int max_versions = 10;
    std::chrono::seconds delete_after{0};
  };

  int KvVersionOf(const std::string& path) const;
  Secret& Versioned(const std::string& path);
  Reply ReadV1(const std::string& path) const;
  Reply ReadV2(const std::string& path, const Target& target, Time now) const;

  std::map<std::string, int> kv_versions_;  // By mount.
  std::map<std::string, Secret> secrets_;
  std::set<std::string> mounts_needing_cas_;
};

}  // namespace mock_vault
