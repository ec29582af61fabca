#include "tools/check/on_node.h"

#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "launch/probe.h"
#include "settings/parsers.h"
#include "tools/edit/lint/device_list.h"
#include "tools/edit/lint/grammars.h"

namespace env_vault {
namespace {

std::string NameOneOf(const std::vector<std::string>& devices) {
  return devices.empty() ? "this node has none, so leave the setting out here"
                         : "name one of " + Printable(Join(devices, ", "), 400);
}

bool NamesPlugin(std::string_view kind, std::string_view list, Library library) {
  std::vector<std::string_view> names = Split(list, ',');
  names.resize(std::min<size_t>(names.size(), 16));  // NCCL takes no more.
  return std::ranges::any_of(names, [&](std::string_view name) {
    return name == "STATIC_PLUGIN" || (!IsNone(name) && HasPlugin(kind, name, library));
  });
}

// A net plugin may choose its network's name only as it starts, so any plugin may be the one.
std::string WhyNoNetwork(const std::string& network, Value plugins, const Devices& devices,
                         Library library) {
  const std::string name = ToLower(network);
  const bool is_verbs =
      name == "ib" || (library != Library::kNccl && (name == "rocm-ib" || name == "ib-cast"));
  if (name == "socket" || (is_verbs && !devices.adapters.empty())) return "";
  if (plugins && !plugins->empty() ? NamesPlugin("net", *plugins, library)
                                   : HasPlugin("net", "", library))
    return "";
  return is_verbs
             ? "needs an adapter, and this node has none, so NCCL fails; leave the setting out here"
             : "names a network of a net plugin, but none loads on this node, so NCCL fails; "
               "install it, or name it in NCCL_NET_PLUGIN";
}

// Lists of interfaces often name several kinds, of which a node has one. But each adapter that is
// missing costs bandwidth.
std::string WhatIsMissing(const Parameter& parameter, const Environment& values,
                          const Devices& devices, Library library) {
  const std::string value(TextOf(values, parameter.name));
  const std::string_view rule = parameter.value_rule;
  if (rule == "network")
    return WhyNoNetwork(value, FindVariable(values, "NCCL_NET_PLUGIN"), devices, library);
  const DeviceList list(value);
  if (rule == "interfaces" &&
      std::ranges::none_of(devices.interfaces, [&](auto& one) { return list.Takes(one); }))
    return "leaves no running interface of this node, so NCCL fails; " +
           NameOneOf(devices.interfaces);
  const auto is_present = [&](std::string_view item) {
    return std::ranges::any_of(devices.adapters,
                               [&](auto& one) { return list.Matches(item, one); });
  };
  const bool uses_adapters =
      TextOf(values, "NCCL_IB_DISABLE") != "1" && ToLower(TextOf(values, "NCCL_NET")) != "socket";
  if (rule == "adapters" && uses_adapters && !list.excludes &&
      !std::ranges::all_of(list.items, is_present))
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
  if (std::ranges::any_of(Split(value, ','), IsNone) || NamesPlugin(kind, value, library))
    return "";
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

std::vector<Finding> FindMissingOnNode(const Resolution& resolution, const Variables& variables,
                                       const Devices& devices, Library library) {
  Environment values;
  std::map<std::string_view, std::string_view> entries;  // The names of those that are in effect.
  for (const Answer& answer : resolution.answers) {
    const Value value = answer.InEffect();
    if (!answer.IsInSecret() || !value || FindParameter(answer.name) == nullptr) continue;
    values[answer.name] = *value;
    if (value == answer.Offered()) entries[answer.name] = answer.entry->name;
  }
  for (const OutsideAnswer& other : AnswerOtherParameters(resolution, variables))
    values.emplace(other.name, other.value);

  std::vector<Finding> findings;
  for (const auto& [name, value] : values) {
    const Parameter& parameter = *FindParameter(name);
    if (value.empty() || parameter.value_rule.empty() || parameter.reader == Reader::kNcclInteger ||
        BreaksGrammar(parameter.value_rule, WipedText(value), library == Library::kRccl))
      continue;
    const std::string missing = WhatIsMissing(parameter, values, devices, library);
    if (missing.empty()) continue;
    findings.push_back(entries.contains(name)
                           ? Finding{"not-on-node", std::string(entries[name]), missing}
                           : Finding{"not-on-node", name, Concat(kOutsideTheSecret, missing)});
  }
  return findings;
}

}  // namespace env_vault
