#include "vault/as_of.h"

#include <algorithm>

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

  // Versions up to `old` are old enough or pruned, and those from `young` on are too new. Strides
  // back double until one lands on the old side; then the gap is halved.
  int64_t old = 0;
  int64_t young = VersionOf(*found).value_or(0);
  for (int64_t stride = 1; young - old > 1; stride = std::min(2 * stride, young)) {
    const int64_t version =
        old == 0 ? std::max<int64_t>(young - stride, 1) : old + (young - old) / 2;
    Result<Reply> reply = read(version);
    if (!reply.ok() || IsOtherReply(*reply)) return reply;
    if (VersionOf(*reply) && CreationOf(*reply) > time) {
      young = version;
    } else {
      old = version;
      found = std::move(reply);
    }
  }
  if (old == 0) {
    return Error{ErrorKind::kNotFound,
                 "the secret was first written after NCCL_ENV_VAULT_AS_OF; give a later time"};
  }
  if (!VersionOf(*found)) {
    return Error{
        ErrorKind::kNotFound,
        Concat("every version from ", young, " on is newer than NCCL_ENV_VAULT_AS_OF, and ",
               "the older ones have been pruned; raise the secret's max_versions")};
  }
  return found;
}

}  // namespace env_vault
