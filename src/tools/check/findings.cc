#include "tools/check/findings.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "settings/parsers.h"
#include "tools/edit/lint/conditions.h"

namespace env_vault {
namespace {

std::string AddToExport(const Answer& answer) {
  return Concat("add ", answer.name, " to NCCL_ENV_VAULT_EXPORT");
}

std::string HowToDeliver(const Answer& answer, const Settings& settings) {
  if (!IsVariableName(answer.name) || answer.name == "auto" || IsNone(answer.name))
    return "rename it, since it cannot be exported";
  if (answer.reader != Reader::kProcess) return AddToExport(answer);
  return Concat(IsTuning(answer.name, settings.exports) ? "" : AddToExport(answer) + ", and ",
                "start the job with `nccl-vault exec --plugin`");
}

bool ReachesReader(const Answer& answer) {
  if (answer.is_read_already) return !answer.IsLate() && answer.reader != Reader::kThisPlugin;
  return answer.route == Route::kEnvironment || answer.present == answer.value ||
         AsksThePlugin(answer.reader);
}

Problem MissesReader(const Answer& answer, const Settings& settings) {
  if (ReachesReader(answer)) return std::nullopt;
  const std::string advice = HowToDeliver(answer, settings);
  switch (answer.reader) {
    case Reader::kThisPlugin:
      return Finding{"own-setting", "",
                     "is a setting of the plugin, which a secret never changes; move it to the "
                     "environment or nccl.conf"};
    case Reader::kNcclEarly:
      return Finding{"too-early", "", "reaches NCCL's log only through the environment; " + advice};
    case Reader::kProcess:
      return Finding{"never-asked", "",
                     "is read from the environment, often before NCCL starts; " + advice};
    case Reader::kUnknown:
      return Finding{
          "never-asked", "",
          "is not a name that NCCL asks for; unless a plugin reads it through get.h, " + advice};
    default:
      return Finding{"never-asked", "",
                     "is read with plain getenv, as by a net plugin or by RCCL; " + advice};
  }
}

Problem Overrides(const Answer& answer, bool is_asked_for) {
  const bool takes_effect = is_asked_for || answer.route == Route::kEnvironment;
  if (!answer.Overrules() || !takes_effect) return std::nullopt;
  return Finding{"overrides-environment", "",
                 "overrides another value in the environment or nccl.conf; unset it there, or "
                 "change the secret"};
}

// A lock on a prefix may cover variables that nothing here reads, such as an image's NCCL_VERSION.
// RCCL may have a name that our table lacks, and a broken condition has a finding of its own.
bool HasNoReaderToMiss(const Answer& answer) {
  return answer.entry == nullptr || answer.name.starts_with("RCCL_") || BadCondition(answer.name);
}

// Adds what depends on delivery to the `found` of the linter.
void AddDeliveryProblems(const Answer& answer, const Settings& settings, const Audience& audience,
                         std::vector<Finding>& found) {
  const std::string& name = answer.entry == nullptr ? answer.name : answer.entry->name;
  const bool is_unknown = answer.reader == Reader::kUnknown;
  const bool only_library_knows = is_unknown && audience.names.contains(answer.name);
  if (is_unknown && !found.empty() && found.front().code == "unknown-name") {
    if (IsVariableName(answer.name))
      found.front().message += "; if another plugin reads it, " + AddToExport(answer);
    // A prefix in EXPORT may match a misspelling by chance. The full name there is meant.
    if (settings.exports.names.ListsInFull(answer.name)) found.erase(found.begin());
  } else if (!only_library_knows && !(is_unknown && HasNoReaderToMiss(answer))) {
    if (const Problem unread = MissesReader(answer, settings))
      found.insert(found.begin(), {unread->code, name, unread->message});
  }
  if (const Problem overrides =
          Overrides(answer, AsksThePlugin(answer.reader) || only_library_knows))
    found.push_back({overrides->code, name, overrides->message});
}

}  // namespace

std::vector<Finding> FindProblems(const Snapshot& snapshot, const std::vector<Answer>& answers,
                                  const Settings& settings, const Audience& audience) {
  std::map<const Entry*, std::vector<Finding>> linted;
  for (const Layer& layer : snapshot.layers) {
    const Linter linter(layer.payload, audience);
    for (const Entry& entry : layer.payload.entries()) linted[&entry] = linter.Examine(entry);
  }
  std::vector<Finding> findings;
  std::set<std::string_view> seen;
  for (const Answer& answer : answers) {
    if (!answer.IsInSecret()) continue;
    std::vector<Finding>& found = linted[answer.entry];
    AddDeliveryProblems(answer, settings, audience, found);
    std::ranges::move(std::exchange(found, {}), std::back_inserter(findings));
    if (answer.entry != nullptr) seen.insert(answer.entry->name);
  }
  // Other nodes get these. One that an earlier layer has under the same name reaches none.
  for (const Layer& layer : snapshot.layers) {
    for (const Entry& entry : layer.payload.entries()) {
      if (seen.insert(entry.name).second)
        std::ranges::move(linted[&entry], std::back_inserter(findings));
    }
  }
  return findings;
}

std::vector<Finding> FindInEnvironment(const std::vector<Answer>& answers,
                                       const Variables& variables, const Audience& audience) {
  // Only the names of the table are in pairs. One that a payload cannot hold is passed over.
  Payload in_effect;
  std::map<std::string_view, const Layer*> layers;
  for (const Answer& answer : answers) {
    if (!answer.IsInSecret()) continue;
    const Value value = answer.InEffect();
    layers[answer.name] =
        answer.entry != nullptr && value == answer.Offered() ? answer.layers.front() : nullptr;
    if (value && FindParameter(answer.name) != nullptr)
      static_cast<void>(in_effect.Add(answer.name, *value));
  }
  for (const auto& [name, value] : variables.own) {
    if (!layers.contains(name) && FindParameter(name) != nullptr)
      static_cast<void>(in_effect.Add(name, value));
  }
  const Linter linter(in_effect, audience);
  std::vector<Finding> findings;
  for (const auto& [name, value] : variables.own) {
    if (IsSettingName(name) || value.size() > kMaxValueBytes) continue;
    for (Finding& finding : linter.ExamineVariable({name, WipedText(value)})) {
      finding.message.insert(0, kOutsideTheSecret);
      findings.push_back(std::move(finding));
    }
  }
  // The pairs within one layer have their findings already.
  for (const auto& [earlier, finding] : linter.bad_pairs()) {
    const auto layer_of = [&](const std::string& name) {
      return layers.contains(name) ? layers[name] : nullptr;
    };
    if (layer_of(earlier->name) == nullptr || layer_of(earlier->name) != layer_of(finding.name))
      findings.push_back(finding);
  }
  return findings;
}

std::vector<Finding> FindUnmatchedFacts(const Snapshot& snapshot, const Facts& facts) {
  std::map<Fact, bool> is_matched;
  for (const Layer& layer : snapshot.layers) {
    for (const Entry& entry : layer.payload.entries()) {
      for (const Condition& condition : SplitEntryName(entry.name).conditions)
        is_matched[condition.fact] |= Holds(condition, facts);
    }
  }
  std::vector<Finding> findings;
  for (const Fact fact : {Fact::kGpu, Fact::kProduct}) {
    if (!is_matched.contains(fact) || is_matched[fact] || facts.at(fact).empty()) continue;
    findings.push_back(
        {"unmatched-node", std::string(NameOf(fact)),
         Concat(Quoted(facts.at(fact).front()), " matches none of the secret's ", NameOf(fact),
                " conditions, so this node gets none of their values; ",
                "add a condition for it")});
  }
  return findings;
}

std::vector<Finding> FindFrailLayers(const Snapshot& snapshot) {
  std::vector<Finding> findings;
  for (const Layer& layer : snapshot.layers) {
    if (layer.payload.entries().empty())
      findings.push_back(
          {"empty-secret", layer.name,
           "has no entry, so it gives a job nothing; apply the settings, or check the path"});
    if (layer.expires) findings.push_back(WillExpire(layer.name, *layer.expires));
  }
  return findings;
}

std::vector<Finding> FindSetupProblems(const Settings& settings, const std::string& displaced) {
  std::vector<Finding> findings;
  if (!displaced.empty()) {
    findings.push_back(
        {"displaced-plugin", "NCCL_ENV_PLUGIN",
         Concat("keeps the host from loading another env plugin; set NCCL_ENV_VAULT_NEXT to ",
                Quoted(displaced), ", or to none to do without it")});
  }
  if (settings.kv.pins_are_unused) {
    findings.push_back({"unused-pin", "NCCL_ENV_VAULT_PINNED",
                        "lists none of the paths, so ranks may read different versions; set it to "
                        "the output of `nccl-vault pin`, or unset it"});
  }
  return findings;
}

}  // namespace env_vault
