#include "source/cache/node_cache.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "source/cache/cache_folder.h"
#include "source/cache/cache_key.h"
#include "source/cache/shared_read.h"

namespace env_vault {
namespace {

constexpr Duration kFirstPoll = std::chrono::milliseconds(1);
constexpr Duration kLongestPoll = std::chrono::milliseconds(20);
// Another job in the same folder may keep its reads for longer than ours.
constexpr Duration kCleanUpMargin = std::chrono::hours(1);

bool EndsTheRightToRead(ErrorKind kind) {
  return kind == ErrorKind::kLoginRefused || kind == ErrorKind::kRefused ||
         kind == ErrorKind::kNotFound;
}

void WarnUnshared(const CacheSettings& settings, std::string_view cause, Reporter& reporter) {
  reporter.Warn(Concat("cannot share its read through NCCL_ENV_VAULT_CACHE_DIR ",
                       Quoted(settings.folder), " (", cause, "), and reads by itself"));
}

struct NodeCache {
  // Whoever gets the lock leads, and the others poll. A blocking lock could not keep a deadline.
  Result<Snapshot> LeadOrWait() {
    for (Duration poll = kFirstPoll;; poll = std::min(2 * poll, kLongestPoll)) {
      if (std::optional<SharedRead> read = FindUsable()) return Adopt(std::move(*read));
      const Result<std::optional<CacheLock>> lock = folder.TryLock(key.name());
      if (!lock.ok()) {
        WarnUnshared(settings, lock.error().message, reporter);
        return source.Fetch();
      }
      if (*lock) {
        // The last leader may have finished since we looked.
        if (std::optional<SharedRead> read = FindUsable()) return Adopt(std::move(*read));
        return Lead();
      }
      if (deadline.Passed()) {
        return Error{ErrorKind::kUnavailable,
                     "the process that reads for this node did not finish within "
                     "VAULT_CLIENT_TIMEOUT; see its log, and check that it is not stopped"};
      }
      deadline.Sleep(poll);
    }
  }

  Result<Snapshot> FallBackToStale(Error failure) {
    // A later outage must not bring back what has been withdrawn.
    if (EndsTheRightToRead(failure.kind)) folder.Remove(key.name(), CacheFolder::kSuccess);
    // Only a pinned read is the same on a node that reached the source and on one that did not.
    if (failure.kind != ErrorKind::kUnavailable || !source.IsPinned()) return failure;
    std::optional<SharedRead> stale = Read(CacheFolder::kSuccess);
    if (!stale || !IsYoungerThan(*stale, settings.stale_if_error)) return failure;
    reporter.Warn(Concat("uses a stale read from the node cache, ", FormatDuration(Age(*stale)),
                         " old, because of an outage: ", failure.message));
    return Adopt(std::move(*stale));
  }

  Duration Age(const SharedRead& read) const { return deadline.clock().Now() - read.time; }

  // A read from the future tells only that the clock was set back.
  bool IsYoungerThan(const SharedRead& read, Duration limit) const {
    const Duration age = Age(read);
    return age >= Duration::zero() && age < limit;
  }

  std::optional<SharedRead> Read(std::string_view suffix) const {
    const std::optional<WipedText> sealed = folder.Read(key.name(), suffix);
    const std::optional<WipedText> plain = sealed ? key.Open(sealed->view()) : std::nullopt;
    return plain ? DecodeSharedRead(plain->view()) : std::nullopt;
  }

  // Whatever was written while we waited counts. Of older reads a success counts for the TTL, and
  // so does a refused login: ranks that each tried it again would lock the role.
  std::optional<SharedRead> FindUsable() const {
    for (const std::string_view suffix : {CacheFolder::kSuccess, CacheFolder::kFailure}) {
      std::optional<SharedRead> read = Read(suffix);
      if (!read) continue;
      const bool awaited = read->time >= began && IsYoungerThan(*read, Duration::max());
      const bool lasts =
          read->outcome.ok() || read->outcome.error().kind == ErrorKind::kLoginRefused;
      if (awaited || (lasts && IsYoungerThan(*read, settings.ttl))) return read;
    }
    return std::nullopt;
  }

  Result<Snapshot> Adopt(SharedRead read) const {
    reporter.Enter(read.stage);
    if (read.outcome.ok()) return Snapshot{std::move(read.outcome->layers), Age(read)};
    const Error& error = read.outcome.error();
    return Error{error.kind, Concat(error.message, " (shared through the node cache)")};
  }

  Result<Snapshot> Lead() {
    Result<Snapshot> outcome = source.Fetch();
    SharedRead read{deadline.clock().Now(), reporter.progress().stage, std::move(outcome)};
    const bool ok = read.outcome.ok();
    const std::optional<std::string> sealed = key.Seal(EncodeSharedRead(read).view());
    const Status written =
        sealed ? folder.Replace(key.name(), ok ? CacheFolder::kSuccess : CacheFolder::kFailure,
                                *sealed)
               : Error{ErrorKind::kSystem, "OpenSSL could not encrypt it"};
    if (!written.ok()) WarnUnshared(settings, written.error().message, reporter);
    if (ok) folder.Remove(key.name(), CacheFolder::kFailure);
    folder.RemoveOlderThan(read.time - std::max(settings.ttl, settings.stale_if_error) -
                           kCleanUpMargin);
    return std::move(read.outcome);
  }

  Source& source;
  const CacheSettings& settings;
  const CacheFolder& folder;
  const CacheKey& key;
  const Deadline& deadline;
  Reporter& reporter;
  WallTime began = deadline.clock().Now();
};

}  // namespace

Result<Snapshot> FetchThroughNodeCache(Source& source, const CacheSettings& settings,
                                       const Deadline& deadline, Reporter& reporter) {
  const Result<CacheFolder> folder = CacheFolder::Open(settings.folder);
  const std::optional<CacheKey> key = CacheKey::Derive(source.Identity().view());
  if (!folder.ok() || !key) {
    WarnUnshared(settings, key ? folder.error().message : "OpenSSL could not derive a key",
                 reporter);
    return source.Fetch();
  }
  reporter.Enter(Stage::kConnection);
  NodeCache cache{source, settings, *folder, *key, deadline, reporter};
  Result<Snapshot> snapshot = cache.LeadOrWait();
  return snapshot.ok() ? std::move(snapshot) : cache.FallBackToStale(snapshot.error());
}

}  // namespace env_vault
