#include "vault/cache/node_cache.h"

#include <algorithm>

#include "base/printable.h"
#include "base/sealing_key.h"
#include "base/text.h"
#include "vault/cache/cache_folder.h"
#include "vault/cache/shared_read.h"

namespace env_vault {
namespace {

constexpr Duration kFirstPoll = std::chrono::milliseconds(1);
constexpr Duration kLongestPoll = std::chrono::milliseconds(20);
// A draft or a turn's file may be in use for this long.
constexpr Duration kCleanUpMargin = std::chrono::hours(1);
// A waiter with no more time than this beyond its leader's deadline shares the leader's outage.
constexpr Duration kSameDeadline = std::chrono::seconds(1);

bool EndsTheRightToRead(ErrorKind kind) {
  return kind == ErrorKind::kLoginRefused || kind == ErrorKind::kRefused ||
         kind == ErrorKind::kNotFound;
}

void WarnUnshared(const CacheSettings& settings, std::string_view cause, Tracker& tracker) {
  tracker.Warn(Concat("cannot share its read through the node cache in ",
                      QuotedPath(settings.folder), " (", cause, "), and reads by itself"));
}

struct NodeCache {
  // Whoever gets the turn leads, and the others wait for its end.
  Result<Snapshot> LeadOrWait() {
    for (bool first = true;; first = false) {
      if (std::optional<SharedRead> read = FindUsable()) return Adopt(std::move(*read));
      if (!first && deadline.Passed()) {
        return Error{ErrorKind::kUnavailable,
                     "the process that reads for this node did not finish within "
                     "VAULT_CLIENT_TIMEOUT; see its log, and check that it is not stopped"};
      }
      std::string obstacle;
      if (std::optional<Result<Snapshot>> outcome = TakeTurn(obstacle)) return std::move(*outcome);
      if (obstacle.empty()) continue;
      WarnUnshared(settings, obstacle, tracker);
      return source.fetch();
    }
  }

  // Gives an outcome if this process led. If the turn shows that nothing can be shared, `obstacle`
  // says why. Waiters must then read at once, and not lead one after another.
  std::optional<Result<Snapshot>> TakeTurn(std::string& obstacle) {
    Result<CacheTurn> turn = folder.OpenTurn(key.name());
    Result<CacheTurn::State> state = turn.ok() ? turn->Try() : turn.error();
    // A blocking flock could not keep a deadline.
    for (Duration poll = kFirstPoll; state.ok() && *state == CacheTurn::kBusy && !deadline.Passed();
         poll = std::min(2 * poll, kLongestPoll)) {
      deadline.Sleep(poll);
      state = turn->Try();
    }
    if (!state.ok() || *state != CacheTurn::kOurs) {
      obstacle = state.ok() ? turn->Note() : state.error().message;
      return std::nullopt;
    }
    // The last leader may have finished since we looked.
    if (std::optional<SharedRead> read = FindUsable()) return Adopt(std::move(*read));
    return Lead(*turn);
  }

  Result<Snapshot> FallBackToStale(Error failure) {
    // A later outage must not bring back what has been withdrawn.
    if (EndsTheRightToRead(failure.kind)) folder.Remove(key.name(), CacheFolder::kSuccess);
    // Only a pinned read is the same on a node that reached the source and on one that did not.
    if (!IsOutage(failure.kind) || failure.kind == ErrorKind::kUndecided || !source.is_pinned)
      return failure;
    std::optional<SharedRead> stale = Read(key, CacheFolder::kSuccess);
    if (!stale || !IsYoungerThan(*stale, settings.stale_if_error)) return failure;
    tracker.Warn(Concat("uses a stale read from the node cache, ", FormatDuration(Age(*stale)),
                        " old, because of an outage: ", failure.message));
    Result<Snapshot> snapshot = Adopt(std::move(*stale));
    if (snapshot.ok()) snapshot->outage = failure.message;
    return snapshot;
  }

  Duration Life() const { return std::max(settings.ttl, settings.stale_if_error); }
  Duration Age(const SharedRead& read) const { return deadline.clock().Now() - read.time; }

  // A read from the future tells only that the clock was set back.
  bool IsYoungerThan(const SharedRead& read, Duration limit) const {
    const Duration age = Age(read);
    return age >= Duration::zero() && age < limit;
  }

  std::optional<SharedRead> Read(const SealingKey& its_key, std::string_view suffix) const {
    const std::optional<WipedText> sealed = folder.Read(its_key.name(), suffix);
    const std::optional<WipedText> plain = sealed ? its_key.Open(sealed->view()) : std::nullopt;
    return plain ? DecodeSharedRead(plain->view()) : std::nullopt;
  }

  bool WasAwaited(const SharedRead& read) const {
    return read.time >= began && IsYoungerThan(read, Duration::max());
  }

  // Says whether this process would only meet the same failure.
  bool BindsUs(const SharedRead& failure) const {
    const ErrorKind kind = failure.outcome.error().kind;
    // Ranks that each tried such a login again would lock the role out.
    if (kind == ErrorKind::kLoginRefused || kind == ErrorKind::kLoginLost) {
      return WasAwaited(failure) || IsYoungerThan(failure, settings.ttl);
    }
    const bool has_more_time = deadline.Remaining() - kSameDeadline > failure.time_left;
    return WasAwaited(failure) && kind != ErrorKind::kSystem && !(IsOutage(kind) && has_more_time);
  }

  std::optional<SharedRead> FindUsable() const {
    std::optional<SharedRead> read = Read(key, CacheFolder::kSuccess);
    if (read && read->outcome.ok() && (WasAwaited(*read) || IsYoungerThan(*read, settings.ttl)))
      return read;
    read = Read(KeyOfNow(), CacheFolder::kFailure);
    return read && !read->outcome.ok() && BindsUs(*read) ? std::move(read) : std::nullopt;
  }

  // A failure is bound to the credential that met it, which may be newer than that of `key`.
  SealingKey KeyOfNow() const {
    return SealingKey(source.identity().Append(settings.sharers).view());
  }

  Result<Snapshot> Adopt(SharedRead read) const {
    tracker.Enter(read.phase);
    if (read.outcome.ok()) {
      folder.KeepUntil(key.name(), CacheFolder::kSuccess, read.time + Life());
      read.outcome->cache_age = Age(read);
      return std::move(read.outcome);
    }
    const Error& error = read.outcome.error();
    return Error{error.kind, Concat(error.message, " (shared through the node cache)")};
  }

  Status Write(const SharedRead& read) const {
    const bool ok = read.outcome.ok();
    const SealingKey its_key = ok ? key : KeyOfNow();
    if (ok) folder.Remove(KeyOfNow().name(), CacheFolder::kFailure);
    const std::string_view suffix = ok ? CacheFolder::kSuccess : CacheFolder::kFailure;
    // A job that keeps its reads for longer may count on the file that this one replaces.
    const WallTime promised = folder.EndOfLife(its_key.name(), suffix);
    Status written =
        folder.Replace(its_key.name(), suffix, its_key.Seal(EncodeSharedRead(read).view()));
    folder.KeepUntil(its_key.name(), suffix, std::max(promised, read.time + Life()));
    return written;
  }

  Result<Snapshot> Lead(const CacheTurn& turn) {
    Result<Snapshot> outcome = source.fetch();
    SharedRead read{deadline.clock().Now(), deadline.Remaining(), tracker.progress().phase,
                    std::move(outcome)};
    if (const Status written = Write(read); !written.ok()) {
      turn.LeaveNote(written.error().message);
      WarnUnshared(settings, written.error().message, tracker);
    }
    folder.RemoveEndedBefore(read.time - kCleanUpMargin);
    return std::move(read.outcome);
  }

  const ShareableRead& source;
  const CacheSettings& settings;
  const CacheFolder& folder;
  const Deadline& deadline;
  Tracker& tracker;
  SealingKey key = KeyOfNow();
  WallTime began = deadline.clock().Now();
};

}  // namespace

Result<Snapshot> ReadThroughCache(const ShareableRead& source, const CacheSettings& settings,
                                  const Deadline& deadline, Tracker& tracker) {
  const Result<CacheFolder> folder = CacheFolder::Open(settings.folder);
  if (!folder.ok()) {
    WarnUnshared(settings, folder.error().message, tracker);
    return source.fetch();
  }
  tracker.Enter(Phase::kConnection);
  NodeCache cache{source, settings, *folder, deadline, tracker};
  Result<Snapshot> snapshot = cache.LeadOrWait();
  return snapshot.ok() ? std::move(snapshot) : cache.FallBackToStale(snapshot.error());
}

}  // namespace env_vault
