#include "cache/node_cache.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "cache/cache_folder.h"
#include "cache/cache_key.h"
#include "cache/record.h"

namespace env_vault {
namespace {

constexpr Duration kFirstPoll = std::chrono::milliseconds(1);
constexpr Duration kLongestPoll = std::chrono::milliseconds(20);
// Another job in the same folder may keep its entries for longer than ours.
constexpr Duration kCleanUpMargin = std::chrono::hours(1);

bool IsRefusal(ErrorKind kind) {
  return kind == ErrorKind::kLoginRefused || kind == ErrorKind::kRefused ||
         kind == ErrorKind::kNotFound;
}

// Only a fixed version is the same on a node that reached Vault and on one that did not.
bool IsFixed(const KvSettings& settings) {
  return settings.as_of || std::all_of(settings.paths.begin(), settings.paths.end(),
                                       [](const SecretPath& path) { return path.version != 0; });
}

void WarnUnshared(const Settings& settings, std::string_view cause, Reporter& reporter) {
  reporter.Warn(Concat("cannot share its read through NCCL_ENV_VAULT_CACHE_DIR ",
                       Quoted(settings.cache.folder), " (", cause, "), and reads Vault by itself"));
}

class NodeCache {
 public:
  NodeCache(const Settings& settings, CacheFolder folder, CacheKey key, const Deadline& deadline,
            Reporter& reporter)
      : settings_(settings),
        folder_(std::move(folder)),
        key_(std::move(key)),
        deadline_(deadline),
        reporter_(reporter) {}

  // Whoever gets the lock leads, and the others poll. A blocking lock could not keep a deadline.
  Result<Snapshot> LeadOrFollow(const FetchLayers& fetch) {
    for (Duration poll = kFirstPoll;; poll = std::min(2 * poll, kLongestPoll)) {
      if (std::optional<Record> record = FindUsable()) return Adopt(std::move(*record));
      const Result<std::optional<CacheLock>> lock = folder_.TryLock(key_.name());
      if (!lock.ok()) {
        WarnUnshared(settings_, lock.error().message, reporter_);
        return Snapshot::From(fetch());
      }
      if (*lock) {
        // The last leader may have finished since we looked.
        if (std::optional<Record> record = FindUsable()) return Adopt(std::move(*record));
        return Lead(fetch);
      }
      if (deadline_.Passed()) {
        return Error{ErrorKind::kUnavailable,
                     "the process that reads Vault for this node did not finish within "
                     "VAULT_CLIENT_TIMEOUT; see its log, and check that it is not stopped"};
      }
      deadline_.Sleep(poll);
    }
  }

  Result<Snapshot> FallBackToStale(Error failure) {
    if (IsRefusal(failure.kind)) {
      // Access has been withdrawn, and a later outage must not bring it back.
      folder_.Remove(key_.name(), CacheFolder::kEntry);
    }
    if (failure.kind != ErrorKind::kUnavailable || !IsFixed(settings_.kv)) return failure;
    std::optional<Record> stale = Read(CacheFolder::kEntry);
    if (!stale || !IsYoungerThan(*stale, settings_.cache.stale_if_error)) return failure;
    reporter_.Warn(Concat("uses a stale read from the node cache, ", FormatDuration(Age(*stale)),
                          " old, because Vault is unavailable: ", failure.message));
    return Adopt(std::move(*stale));
  }

 private:
  Duration Age(const Record& record) const { return deadline_.clock().Now() - record.time; }

  // A record from the future tells only that the clock was set back.
  bool IsYoungerThan(const Record& record, Duration limit) const {
    const Duration age = Age(record);
    return age >= Duration::zero() && age < limit;
  }

  std::optional<Record> Read(std::string_view suffix) const {
    const std::optional<Secret> sealed = folder_.Read(key_.name(), suffix);
    const std::optional<Secret> plain = sealed ? key_.Open(sealed->view()) : std::nullopt;
    return plain ? DecodeRecord(plain->view(), settings_.kv.paths) : std::nullopt;
  }

  // Whatever was written while we waited counts. Of older records a success counts for the TTL,
  // and so does a refused login: ranks that each tried it again would lock the role.
  std::optional<Record> FindUsable() const {
    for (const std::string_view suffix : {CacheFolder::kEntry, CacheFolder::kFailure}) {
      std::optional<Record> record = Read(suffix);
      if (!record) continue;
      const bool awaited = record->time >= started_ && IsYoungerThan(*record, Duration::max());
      const bool lasts =
          record->outcome.ok() || record->outcome.error().kind == ErrorKind::kLoginRefused;
      if (awaited || (lasts && IsYoungerThan(*record, settings_.cache.ttl))) return record;
    }
    return std::nullopt;
  }

  Result<Snapshot> Adopt(Record record) const {
    const Duration age = Age(record);
    if (record.outcome.ok()) return Snapshot::From(std::move(record.outcome), age);
    const Error& error = record.outcome.error();
    return Error{error.kind, Concat(error.message, " (shared through the node cache)")};
  }

  Result<Snapshot> Lead(const FetchLayers& fetch) {
    Record record{.outcome = fetch()};
    record.time = deadline_.clock().Now();
    const bool ok = record.outcome.ok();
    const std::optional<std::string> sealed = key_.Seal(EncodeRecord(record).view());
    const Status written =
        sealed ? folder_.Replace(key_.name(), ok ? CacheFolder::kEntry : CacheFolder::kFailure,
                                 *sealed)
               : Error{ErrorKind::kSystem, "OpenSSL could not encrypt it"};
    if (!written.ok()) WarnUnshared(settings_, written.error().message, reporter_);
    if (ok) folder_.Remove(key_.name(), CacheFolder::kFailure);

    const CacheSettings& cache = settings_.cache;
    folder_.RemoveOlderThan(record.time - std::max(cache.ttl, cache.stale_if_error) -
                            kCleanUpMargin);
    return Snapshot::From(std::move(record.outcome));
  }

  const Settings& settings_;
  CacheFolder folder_;
  CacheKey key_;
  const Deadline& deadline_;
  Reporter& reporter_;
  WallTime started_ = deadline_.clock().Now();
};

}  // namespace

Result<Snapshot> ReadThroughCache(const Settings& settings, std::string_view identity,
                                  const FetchLayers& fetch, const Deadline& deadline,
                                  Reporter& reporter) {
  Result<CacheFolder> folder = CacheFolder::Open(settings.cache.folder);
  std::optional<CacheKey> key = CacheKey::Derive(identity);
  if (!folder.ok() || !key) {
    WarnUnshared(settings, key ? folder.error().message : "OpenSSL could not derive a key",
                 reporter);
    return Snapshot::From(fetch());
  }
  NodeCache cache(settings, std::move(*folder), std::move(*key), deadline, reporter);
  Result<Snapshot> read = cache.LeadOrFollow(fetch);
  return read.ok() ? std::move(read) : cache.FallBackToStale(read.error());
}

}  // namespace env_vault
