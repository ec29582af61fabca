#include "job/kept_read.h"

#include "base/text.h"
#include "vault/cache/cache_folder.h"
#include "vault/cache/shared_read.h"

namespace env_vault {
namespace {

constexpr std::string_view kKeptSuffix = ".kept";
constexpr std::string_view kFactsLabel = "facts";

std::string LabelOfRead(const std::vector<SecretPath>& paths, const std::string& mount) {
  return Concat("read\n", mount, "\n", FormatSecretPaths(paths));
}

}  // namespace

std::optional<KeptRead> KeptRead::Inherited(const HandOverSettings& settings) {
  if (!settings.note || settings.key.empty()) return std::nullopt;
  return KeptRead(Concat(settings.root, "/", settings.note->folder), settings.key);
}

std::optional<Snapshot> KeptRead::Open(const KvSettings& kv, const Clock& clock) const {
  const std::optional<WipedText> plain = Unseal(LabelOfRead(kv.paths, kv.mount));
  std::optional<SharedRead> read = plain ? DecodeSharedRead(plain->view()) : std::nullopt;
  if (!read || !read->outcome.ok()) return std::nullopt;
  read->outcome->cache_age = std::max(clock.Now() - read->time, Duration());
  return std::move(*read->outcome);
}

Result<std::string> KeptRead::Keep(const Snapshot& snapshot, const std::string& mount) const {
  const SharedRead read{.time = system_clock.Now() - snapshot.cache_age.value_or(Duration()),
                        .outcome = snapshot};
  return Seal(LabelOfRead(snapshot.Paths(), mount), EncodeSharedRead(read).view());
}

Status KeptRead::KeepCopy(const KvSettings& kv, std::string_view sealed) const {
  const std::optional<CacheKey> key = KeyFor(LabelOfRead(kv.paths, kv.mount));
  if (key && !key->Open(sealed)) {
    return Error{ErrorKind::kSystem,
                 "the read that arrived is damaged, or this node's conf file names other paths"};
  }
  const Result<std::string> stored = Store(key, std::string(sealed));
  if (stored.ok()) return Ok();
  return Error{ErrorKind::kSystem, "cannot keep the read that arrived: " + stored.error().message};
}

WipedText KeptRead::OpenFacts() const { return Unseal(kFactsLabel).value_or(WipedText()); }

Status KeptRead::KeepFacts(std::string_view lines) const {
  const Result<std::string> sealed = Seal(kFactsLabel, lines);
  return sealed.ok() ? Ok() : sealed.error();
}

std::optional<CacheKey> KeptRead::KeyFor(std::string_view label) const {
  return CacheKey::Derive(WipedText(key_).Append('\n').Append(label).view());
}

std::string KeptRead::PathOf(const CacheKey& key) const {
  return Concat(folder_, "/", key.name(), kKeptSuffix);
}

// The seal shows who wrote a file, so it does not matter who could write the folder.
std::optional<WipedText> KeptRead::Unseal(std::string_view label) const {
  const std::optional<CacheKey> key = KeyFor(label);
  if (!key) return std::nullopt;
  const Result<WipedText> sealed = ReadFile(PathOf(*key), kMaxCacheFileBytes);
  return sealed.ok() ? key->Open(sealed->view()) : std::nullopt;
}

Result<std::string> KeptRead::Seal(std::string_view label, std::string_view plain) const {
  const std::optional<CacheKey> key = KeyFor(label);
  return Store(key, key ? key->Seal(plain) : std::nullopt);
}

Result<std::string> KeptRead::Store(const std::optional<CacheKey>& key,
                                    const std::optional<std::string>& sealed) const {
  if (!key || !sealed) return Error{ErrorKind::kSystem, "OpenSSL could not encrypt it"};
  const Result<CacheFolder> folder = CacheFolder::Open(folder_);
  const Status stored =
      folder.ok() ? folder->Replace(key->name(), kKeptSuffix, *sealed) : folder.error();
  if (!stored.ok()) return stored.error();
  return PathOf(*key);
}

}  // namespace env_vault
