#include "vault/as_of.h"

#include <algorithm>

#include "base/backward_search.h"
#include "base/text.h"

namespace env_vault {
namespace {

// Vault stamps a version before it has stored it. Until this long after a time, a version with an
// earlier stamp may still appear, and ranks would differ on whether they saw it.
constexpr std::chrono::seconds kSettling{2};

// Date counts whole seconds.
WallTime SettledAt(WallTime time) {
  return std::chrono::ceil<std::chrono::seconds>(time) + kSettling;
}

// Such a reply neither has a version nor says that there is none, so the caller must explain it.
bool IsOtherReply(const Reply& reply) {
  return !VersionOf(reply) && (reply.status != 404 || !reply.malformed.empty());
}

Result<Reply> Settle(WallTime time, Result<Reply> newest, const ReadVersion& read,
                     const Deadline& deadline) {
  while (newest.ok() && !IsOtherReply(*newest)) {
    if (!newest->date) {
      return Error{ErrorKind::kBadReply,
                   "the reply has no Date header, which NCCL_ENV_VAULT_AS_OF needs; let the proxy "
                   "before Vault pass it on, or pin a version"};
    }
    const Duration wait = SettledAt(time) - *newest->date;
    if (wait <= Duration::zero()) break;
    if (wait >= deadline.Remaining()) {
      return Error{ErrorKind::kSettings,
                   Concat("NCCL_ENV_VAULT_AS_OF counts only in ", FormatDuration(wait),
                          " by Vault's clock, which is beyond VAULT_CLIENT_TIMEOUT; give a time "
                          "in the past, and check the clocks")};
    }
    deadline.Sleep(wait);
    newest = read(0);
  }
  return newest;
}

}  // namespace

void AwaitSettled(WallTime time, const Deadline& deadline) {
  const Duration wait = SettledAt(time) - deadline.clock().Now();
  // A longer wait means that a clock is off, and only Vault's counts.
  const Duration longest = kSettling + std::chrono::seconds(1);
  if (wait > Duration::zero() && wait <= std::min(longest, deadline.Remaining() / 2)) {
    deadline.Sleep(wait);
  }
}

Result<Reply> FindVersionAsOf(WallTime time, Reply newest, const ReadVersion& read,
                              const Deadline& deadline) {
  Result<Reply> found = Settle(time, std::move(newest), read, deadline);
  if (!found.ok() || !VersionOf(*found) || CreationOf(*found) <= time) return found;

  // A pruned version counts as an early one.
  BackwardSearch search{VersionOf(*found).value_or(0)};
  while (!search.IsDone()) {
    const int64_t version = search.Next();
    Result<Reply> reply = read(version);
    if (!reply.ok() || IsOtherReply(*reply)) return reply;
    const bool is_late = VersionOf(*reply) && CreationOf(*reply) > time;
    search.Take(version, !is_late);
    if (!is_late) found = std::move(reply);
  }
  if (search.early == 0) {
    return Error{ErrorKind::kNotFound,
                 "the secret was first written after NCCL_ENV_VAULT_AS_OF; give a later time"};
  }
  if (!VersionOf(*found)) {
    return Error{
        ErrorKind::kNotFound,
        Concat("every version from ", search.late, " on is newer than NCCL_ENV_VAULT_AS_OF, and ",
               "the older ones have been pruned; raise the secret's max_versions")};
  }
  return found;
}

}  // namespace env_vault
