#include "mirror/metrics.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "mirror/mirror.h"

namespace env_vault {
namespace {

// The name and the help of each Metrics::Gauge.
constexpr std::pair<std::string_view, std::string_view> kGauges[] = {
    {"nccl_vault_mirror_version", "The version that sync copied last."},
    {"nccl_vault_mirror_refused_version",
     "The version that jobs should get if sync refuses it, or 0."},
    {"nccl_vault_mirror_last_success_timestamp_seconds",
     "When the mirror was last known to match Vault."},
    {"nccl_vault_mirror_damaged_files", "The files of the mirror that sync could not use."},
    {"nccl_vault_mirror_delay_seconds", "The time from a sync until its versions count."}};

constexpr Duration kLongestSilence = std::chrono::hours(1);  // As in alerts.yml.

std::string SeriesName(Metrics::Gauge gauge, std::string_view secret) {
  if (secret.empty()) return std::string(kGauges[gauge].first);
  std::string series = Concat(kGauges[gauge].first, "{path=\"");
  for (const char letter : Printable(secret, SIZE_MAX)) {
    if (letter == '\\' || letter == '"') series += '\\';
    series += letter;
  }
  return series + "\"}";
}

}  // namespace

Metrics Metrics::Read(const std::string& folder) {
  const Result<WipedText> text = ReadMirrorFile(Concat(folder, "/", kMetricsFile));
  Metrics metrics;
  if (!text.ok()) return metrics;
  for (const std::string_view line : Split(text->view(), '\n')) {
    const std::string_view series = line.substr(0, line.rfind(' '));
    const std::optional<int64_t> value = ParseDecimal(Trim(line.substr(series.size())));
    if (value) metrics.values_.emplace(series, *value);
  }
  return metrics;
}

std::optional<int64_t> Metrics::Get(Gauge gauge, std::string_view secret) const {
  const auto found = values_.find(SeriesName(gauge, secret));
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

void Metrics::Set(Gauge gauge, std::string_view secret, int64_t value) {
  values_[SeriesName(gauge, secret)] = value;
}

std::string Metrics::WhyStale(std::string_view secret, WallTime now) const {
  // A larger number would overflow WallTime.
  const int64_t seconds = std::min<int64_t>(Get(kLastSuccess, secret).value_or(0), UINT32_MAX);
  const WallTime last{std::chrono::seconds(seconds)};
  if (std::chrono::abs(now - last) <= kLongestSilence) return "";
  return Concat(seconds == 0 ? "has no successful sync on record"
                             : "was last synced at " + FormatRfc3339(last),
                ", so the mirror may lack newer versions; see the log of nccl-vault-sync");
}

std::string Metrics::Format() const {
  std::string text;
  for (const auto& [name, help] : kGauges) {
    text += Concat("# HELP ", name, " ", help, "\n# TYPE ", name, " gauge\n");
    for (const auto& [series, value] : values_) {
      if (series.substr(0, series.find('{')) == name) text += Concat(series, " ", value, "\n");
    }
  }
  return text;
}

}  // namespace env_vault
