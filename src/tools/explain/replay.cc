#include "tools/explain/replay.h"

#include "base/console.h"
#include "base/text.h"
#include "settings/settings.h"
#include "tools/edit/import/conf_writer.h"
#include "tools/edit/import/one_run.h"

namespace env_vault {

Status PrintReplay(const Verdict& run) {
  // By name, the number of ranks that had each value. A hidden value is none.
  std::map<std::string_view, std::map<std::optional<std::string>, int64_t>> names;
  for (const auto& [given, ranks] : run.settings) {
    if ((given->value || given->is_secret) && !IsSettingName(given->name))
      names[given->name][given->value] += ranks.size();
  }
  Payload payload;
  std::map<std::string_view, std::vector<std::string_view>> left_out;
  for (const auto& [name, counts] : names) {
    const auto& [value, ranks] = *counts.begin();
    if (BelongsToOneRun(name, value.value_or("")) || name == "NCCL_COMM_ID") {
      left_out["they belong to one run"].push_back(name);
    } else if (!value) {
      left_out["records hide their values"].push_back(name);
    } else if (counts.size() > 1 || ranks < run.present.size()) {
      left_out["its ranks differed in them"].push_back(name);
    } else if (!FitsConfFile(name, *value) || !payload.Add(name, *value).ok()) {
      left_out["they do not fit the file"].push_back(name);
    }
  }
  for (const auto& [reason, list] : left_out) SayLeftOut(list, reason);
  return Print(Concat("# The values of ", run.id, "\n", FormatConfFile(payload).view()));
}

}  // namespace env_vault
