#include "tools/check/on_mirror.h"

#include <mntent.h>

#include <filesystem>
#include <memory>

#include "base/text.h"
#include "mirror/format.h"
#include "mirror/metrics.h"

namespace env_vault {
namespace {

// The kernel lists an option of NFS only if it differs from this.
constexpr int64_t kSecondsOfNfs = 60;

int64_t SecondsOfCaching(const mntent& mount) {
  if (!std::string_view(mount.mnt_type).starts_with("nfs")) return 0;
  const auto option = [&](const char* name) {
    const char* found = hasmntopt(&mount, name);
    return found == nullptr
               ? kSecondsOfNfs
               : ParseDecimal(Split(Split(found, ',').front(), '=').back()).value_or(0);
  };
  return std::max(option("acregmax"), option("acdirmax"));
}

// Gives the time for which this node may not see a new file in `folder`.
int64_t SecondsOfCaching(const std::string& folder, const char* mounts) {
  std::error_code is_missing;
  const std::string path = std::filesystem::canonical(folder, is_missing) / "";
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent(mounts, "re"), endmntent);
  int64_t seconds = 0;
  size_t longest = 0;
  while (const mntent* mount = table ? getmntent(table.get()) : nullptr) {
    const std::string top = std::filesystem::path(mount->mnt_dir) / "";
    if (!path.starts_with(top) || top.size() < longest) continue;
    longest = top.size();
    seconds = SecondsOfCaching(*mount);
  }
  return seconds;
}

}  // namespace

std::vector<Finding> FindInMirror(const LoadResult& load, const char* mounts) {
  std::vector<Finding> findings;
  if (!load.snapshot.ok() || load.settings.mirror.empty()) return findings;
  const Metrics metrics = Metrics::Read(load.settings.mirror);
  // A container may have the hand-over's read, and not the mirror.
  if (metrics.empty() && load.was_kept) return findings;
  for (const Layer& layer : load.snapshot->layers) {
    const std::string why = metrics.WhyStale(layer.name, system_clock.Now());
    if (layer.counts_from && !why.empty()) findings.push_back({"stale-mirror", layer.name, why});
  }
  constexpr std::chrono::seconds kSecond{1};
  const int64_t delay = metrics.Get(Metrics::kDelay).value_or(kDefaultMirrorDelay / kSecond);
  if (const int64_t hidden = SecondsOfCaching(load.settings.mirror, mounts); hidden > delay) {
    findings.push_back(
        {"short-delay", kMirrorName,
         Concat("is on a mount that may hide a new version for ", hidden,
                " s, but that counts after ", delay,
                " s, so a job's nodes may differ; set NCCL_VAULT_SYNC_DELAY=",
                hidden + kMirrorClockSlack / kSecond, "s in /etc/nccl-vault/sync.env")});
  }
  return findings;
}

}  // namespace env_vault
