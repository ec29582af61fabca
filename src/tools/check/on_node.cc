#include "tools/check/on_node.h"

#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "launch/probe.h"
#include "tools/edit/lint/device_list.h"
#include "tools/edit/lint/grammars.h"

namespace env_vault {
namespace {

std::string NameOneOf(const std::vector<std::string>& devices) {
  return devices.empty() ? "this node has none, so give the entry a condition that leaves it out"
                         : "name one of " + Printable(Join(devices, ", "), 400);
}

// Lists of interfaces often name several kinds, of which a node has one. But each adapter that is
// missing costs bandwidth.
std::string WhatIsMissing(const Parameter& parameter, const std::string& value,
                          const Devices& devices, Library library) {
  const std::string_view rule = parameter.value_rule;
  const DeviceList list(value);
  if (rule == "interfaces" &&
      std::ranges::none_of(devices.interfaces, [&](auto& one) { return list.Takes(one); }))
    return "leaves no running interface of this node, so NCCL fails; " +
           NameOneOf(devices.interfaces);
  const auto is_present = [&](std::string_view item) {
    return std::ranges::any_of(devices.adapters,
                               [&](auto& one) { return list.Matches(item, one); });
  };
  if (rule == "adapters" && !list.excludes && !std::ranges::all_of(list.items, is_present))
    return "names an adapter that this node lacks, so NCCL uses fewer, or TCP; " +
           NameOneOf(devices.adapters);
  if ((rule == "file" || rule == "graph-file") && access(value.c_str(), R_OK) != 0) {
    const std::string cause = LastSystemError().message;
    return Concat("names a file that cannot be read on this node (", cause, "), so ",
                  rule == "file" ? "the job runs without it" : "NCCL fails",
                  "; install it, or correct the path");
  }
  if (rule != "plugin" && rule != "plugins") return "";
  const std::string kind = ToLower(Split(parameter.name, '_').at(1));
  const auto loads = [&](std::string_view name) {
    return ToLower(name) == "none" || name == "STATIC_PLUGIN" || HasPlugin(kind, name, library);
  };
  std::vector<std::string_view> names = Split(value, ',');
  names.resize(std::min<size_t>(names.size(), 16));  // NCCL takes no more.
  if (std::ranges::any_of(names, loads)) return "";
  return "names no plugin that loads on this node, so NCCL does without; install it, or give its "
         "full path";
}

}  // namespace

Devices Devices::OfThisNode() {
  std::set<std::string> running;
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) ThrowIfOutOfDescriptors(errno);
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    const int family = one->ifa_addr == nullptr ? AF_UNSPEC : one->ifa_addr->sa_family;
    if ((family == AF_INET || family == AF_INET6) && (one->ifa_flags & IFF_RUNNING) != 0)
      running.insert(one->ifa_name);
  }
  freeifaddrs(all);
  return {{running.begin(), running.end()}, ListFolder("/sys/class/infiniband")};
}

std::vector<Finding> FindMissingOnNode(const std::vector<Answer>& answers, const Devices& devices,
                                       Library library) {
  std::vector<Finding> findings;
  for (const Answer& answer : answers) {
    const Parameter* parameter = FindParameter(answer.name);
    const bool is_secrets = answer.entry != nullptr && !answer.entry->value.empty() &&
                            answer.InEffect() == answer.Offered();
    if (!is_secrets || parameter == nullptr || parameter->value_rule.empty() ||
        parameter->reader == Reader::kNcclInteger)
      continue;
    if (BreaksGrammar(parameter->value_rule, answer.entry->value, library == Library::kRccl))
      continue;
    const std::string missing =
        WhatIsMissing(*parameter, answer.entry->value.c_str(), devices, library);
    if (!missing.empty()) findings.push_back({"not-on-node", answer.entry->name, missing});
  }
  return findings;
}

}  // namespace env_vault
