#include "mock-vault/kv_store.h"

#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "mock-vault/fields.h"

namespace mock_vault {
namespace {

constexpr int kDefaultLeaseSeconds = 32 * 24 * 60 * 60;
constexpr char kKvMountType[] = R"("kv")";

Reply NotAVersionedPath() {
  return EnvelopeReply(
      404, {.warnings = R"(["Invalid path for a versioned K/V secrets engine. See the API docs )"
                        R"(for the appropriate API endpoints to use. If using the Vault CLI, )"
                        R"(use 'vault kv get' for this operation."])"});
}

Reply NotAVersionNumber(const std::string& text) {
  return ErrorReply(400, R"(Field validation failed: error converting input for field "version": )"
                         R"(cannot parse '' as int: strconv.ParseInt: parsing ")" +
                             text + R"(": invalid syntax)");
}

std::string UnknownParameterWarnings(const Target& target) {
  std::string names;
  for (const auto& [name, value] : target.query) {
    if (name != "version") names.append(names.empty() ? "" : " ").append(name);
  }
  if (names.empty()) return "null";
  return "[" + JsonString("Endpoint ignored these unrecognized parameters: [" + names + "]") + "]";
}

}  // namespace

void KvStore::Mount(const std::string& path, int kv_version) {
  if (kv_version != 1 && kv_version != 2) throw std::invalid_argument("KV is version 1 or 2");
  kv_versions_[path.ends_with('/') ? path : path + "/"] = kv_version;
}

int KvStore::Put(const std::string& path, const std::string& json, Time now) {
  const bool versioned = KvVersionOf(path) == 2;
  Secret& secret = secrets_[path];
  if (versioned) ++secret.current;
  Version& version = secret.versions[secret.current] = {json, now};
  if (secret.delete_after.count() > 0) version.deletion = now + secret.delete_after;
  secret.versions.erase(secret.versions.begin(),
                        secret.versions.upper_bound(secret.current - secret.max_versions));
  return secret.current;
}

void KvStore::Delete(const std::string& path, int version, Time now) {
  Versioned(path).versions.at(version).deletion = now;
}

void KvStore::Destroy(const std::string& path, int version) {
  Versioned(path).versions.at(version).destroyed = true;
}

void KvStore::SetMaxVersions(const std::string& path, int count) {
  if (count < 1) throw std::invalid_argument("a secret keeps at least one version");
  Versioned(path).max_versions = count;
}

void KvStore::SetDeleteAfter(const std::string& path, std::chrono::seconds delay) {
  Versioned(path).delete_after = delay;
}

std::optional<std::string> KvStore::MountOf(const std::string& path) const {
  const std::string folder = path + "/";
  for (const auto& [mount, kv_version] : kv_versions_) {
    if (folder.starts_with(mount)) return mount;
  }
  return std::nullopt;
}

Reply KvStore::DescribeMount(const std::string& mount) const {
  std::ostringstream data;
  data << R"({"accessor":"kv_00000000","config":{"default_lease_ttl":)" << kDefaultLeaseSeconds
       << R"(,"force_no_cache":false,"max_lease_ttl":)" << kDefaultLeaseSeconds
       << R"(},"deprecation_status":"supported","description":"","external_entropy_access":false,)"
       << R"("local":false,"options":)"
       << (kv_versions_.at(mount) == 2 ? R"({"version":"2"})" : "null") << R"(,"path":)"
       << JsonString(mount) << R"(,"plugin_version":"","running_plugin_version":"v0.0.0+mock",)"
       << R"("running_sha256":"","seal_wrap":false,"type":"kv",)"
       << R"("uuid":"00000000-0000-0000-0000-000000000000"})";
  return EnvelopeReply(200, {.data = data.str()});
}

Reply KvStore::Read(const Target& target, Time now) const {
  const auto mount = MountOf(target.path);
  if (!mount) {
    return ErrorReply(404, "no handler for route \"" + target.path + "\". route entry not found.");
  }
  if (kv_versions_.at(*mount) == 1) return ReadV1(target.path);
  const std::string prefix = *mount + "data/";
  if (!target.path.starts_with(prefix) || target.path.ends_with('/')) return NotAVersionedPath();
  return ReadV2(*mount + target.path.substr(prefix.size()), target, now);
}

void KvStore::RequireCas(const std::string& mount) { mounts_needing_cas_.insert(mount + "/"); }

Reply KvStore::Write(const std::string& api_path, const std::string& body, Time now) {
  const std::string mount = MountOf(api_path).value_or("");
  if (mount.empty() || kv_versions_.at(mount) != 2 || !api_path.starts_with(mount + "data/"))
    return ErrorReply(405, "the mock does not serve this write");
  const std::optional<KvWrite> write = ParseKvWrite(body);
  if (!write) return ErrorReply(400, "no data provided");
  const std::string path = mount + api_path.substr((mount + "data/").size());
  if (!write->cas && mounts_needing_cas_.contains(mount))
    return ErrorReply(400, "check-and-set parameter required for this call");
  if (write->cas && write->cas != (secrets_.contains(path) ? secrets_.at(path).current : 0))
    return ErrorReply(400, "check-and-set parameter did not match the current version");
  const int version = Put(path, JsonObject(write->data), now);
  const std::optional<Time> deletion = secrets_.at(path).versions.at(version).deletion;
  return EnvelopeReply(
      200, {.data = R"({"created_time":")" + Rfc3339(now) +
                    R"(","custom_metadata":null,"deletion_time":")" +
                    (deletion ? Rfc3339(*deletion) : "") + R"(","destroyed":false,"version":)" +
                    std::to_string(version) + "}",
            .mount_type = kKvMountType});
}

int KvStore::KvVersionOf(const std::string& path) const {
  const auto mount = MountOf(path);
  if (!mount) throw std::invalid_argument("no mount holds " + path);
  return kv_versions_.at(*mount);
}

KvStore::Secret& KvStore::Versioned(const std::string& path) {
  if (KvVersionOf(path) != 2)
    throw std::invalid_argument(path + " is on KV v1: it has no versions");
  return secrets_[path];
}

Reply KvStore::ReadV1(const std::string& path) const {
  const auto secret = secrets_.find(path);
  if (secret == secrets_.end()) return ErrorReply(404);
  return EnvelopeReply(200, {.data = secret->second.versions.at(0).json,
                             .mount_type = kKvMountType,
                             .lease_duration = kDefaultLeaseSeconds});
}

Reply KvStore::ReadV2(const std::string& path, const Target& target, Time now) const {
  const std::string asked = target.query.contains("version") ? target.query.at("version") : "";
  char* end = nullptr;
  long long number = strtoll(asked.c_str(), &end, 0);  // Base 0, as in Vault: 010 is eight.
  if (*end != '\0') return NotAVersionNumber(asked);

  const auto secret = secrets_.find(path);
  if (secret == secrets_.end()) return ErrorReply(404);
  if (number <= 0) number = secret->second.current;
  if (!secret->second.versions.contains(number)) return ErrorReply(404);

  const Version& version = secret->second.versions.at(number);
  const bool gone = version.destroyed || (version.deletion && *version.deletion <= now);
  std::ostringstream data;
  data << R"({"data":)" << (gone ? "null" : version.json) << R"(,"metadata":{"created_time":")"
       << Rfc3339(version.created) << R"(","custom_metadata":null,"deletion_time":")"
       << (version.deletion ? Rfc3339(*version.deletion) : "") << R"(","destroyed":)"
       << std::boolalpha << version.destroyed << R"(,"version":)" << number << "}}";
  if (gone) return EnvelopeReply(404, {.data = data.str()});
  return EnvelopeReply(200, {.data = data.str(),
                             .warnings = UnknownParameterWarnings(target),
                             .mount_type = kKvMountType});
}

}  // namespace mock_vault
