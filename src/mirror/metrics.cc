#include "mirror/metrics.h"

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "mirror/format.h"

namespace env_vault {
namespace {

// The name and the help of each Metrics::Gauge.
constexpr std::pair<std::string_view, std::string_view> kGauges[] = {
    {"nccl_vault_mirror_version", "The newest version in the mirror."},
    {"nccl_vault_mirror_refused_version", "Vault's newest version if sync refuses it, or 0."},
    {"nccl_vault_mirror_last_success_timestamp_seconds",
     "When the mirror was last known to have Vault's newest version."}};

std::string SeriesName(Metrics::Gauge gauge, std::string_view secret) {
  std::string series = Concat(kGauges[gauge].first, "{path=\"");
  for (const char letter : Printable(secret, SIZE_MAX)) {
    if (letter == '\\' || letter == '"') series += '\\';
    series += letter;
  }
  return series + "\"}";
}

}  // namespace

Result<Metrics> Metrics::Read(const std::string& folder) {
  const Result<WipedText> text = ReadFile(Concat(folder, "/", kMetricsFile), kMaxMirrorFileBytes);
  RETURN_IF_ERROR(text);
  Metrics metrics;
  for (const std::string_view line : Split(text->view(), '\n')) {
    const std::string_view series = line.substr(0, line.rfind(' '));
    const std::optional<int64_t> value = ParseDecimal(Trim(line.substr(series.size())));
    if (value) metrics.values_.emplace(series, *value);
  }
  return metrics;
}

int64_t Metrics::Get(Gauge gauge, std::string_view secret) const {
  const auto found = values_.find(SeriesName(gauge, secret));
  return found == values_.end() ? 0 : found->second;
}

void Metrics::Set(Gauge gauge, std::string_view secret, int64_t value) {
  values_[SeriesName(gauge, secret)] = value;
}

std::string Metrics::Format() const {
  std::string text;
  for (const auto& [name, help] : kGauges) {
    text += Concat("# HELP ", name, " ", help, "\n# TYPE ", name, " gauge\n");
    for (const auto& [series, value] : values_) {
      if (series.starts_with(Concat(name, "{"))) text += Concat(series, " ", value, "\n");
    }
  }
  return text;
}

}  // namespace env_vault
