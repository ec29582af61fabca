#include "tools/edit/lint/grammars.h"

#include <regex.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "base/text.h"
#include "secret/meaning.h"

namespace env_vault {
namespace {

constexpr std::string_view kIgnored = "NCCL ignores it";

struct Grammar {
  std::string_view name;
  std::string pattern;  // A POSIX extended expression for the whole value.
  bool any_case;
  std::string_view effect;  // What comes of another value.
  std::string_view advice;
  bool may_be_empty = true;
};

// NCCL passes over empty items.
std::string ListOf(std::string_view item) { return Concat(",*(", item, ")(,+(", item, "))*,*"); }

// Only the first group may lack its collective.
std::string Choices(std::string_view words) {
  const std::string list = Concat("(\\^,*|\\^?", ListOf(words), ")");
  const std::string group = "(broadcast|reduce|allgather|reducescatter|allreduce):" + list;
  return Concat("(", list, "|", group, ")?(;+", group, ")*;*");
}

// The grammars of NCCL 2.30.7. RCCL has a few words of its own.
std::vector<Grammar> Grammars(bool is_rccl) {
  constexpr bool kAnyCase = true;
  constexpr bool kExact = false;
  constexpr std::string_view kFails = "no communicator can be made";
  constexpr std::string_view kWholePath = "the path in full, with no ~, $ or {{";
  const std::string device = "[^]^=*?#[${},;:[:space:]]";
  const std::string adapter = device + "+(:[0-9]*){0,3}";
  const std::string path = "([^~${]|\\{[^{$])([^${]|\\{[^{$])*";
  const std::string plugin = "[^~${,[:space:]]([^${,]*[^${,[:space:]])?";
  const std::string address =
      "([^]:/"
      "[[:space:]${]+|\\[[^][:space:]]+]):([0-9]{1,4}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|"
      "655[0-2][0-9]|6553[0-5])";
  const std::string byte = "(25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})";
  const std::string bits =
      "/(3[0-2]|[12]?[0-9])|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*/(12[0-8]|1[01][0-9]|[0-9]{1,2})";
  const std::string policy = "(default|efficiency|zero)";
  const std::string subsystem = Concat(
      " *(init|coll|p2p|shm|net|graph|tuning|env|alloc|alloc_host|call|proxy|nvls|bootstrap|",
      "reg|profile|ras|destroy|all", is_rccl ? "|verbs" : "", ") *");
  return {
      {"algorithms", Choices(kAlgorithms), kAnyCase, kFails,
       "some of Tree, Ring, CollNetDirect, CollNetChain, NVLS, NVLSTree and PAT, with no spaces, "
       "as in ring,tree;allreduce:^tree"},
      {"protocols", Choices(kProtocols), kAnyCase, kFails,
       "some of LL, LL128 and Simple, with no spaces, as in ll,simple;allreduce:^ll"},
      {"interfaces",
       Concat("(\\^=?|=)", ListOf(device + "+(:[0-9]+)?"), "|", ListOf(device + "{2,}(:[0-9]+)?")),
       kExact, "NCCL takes other interfaces than were meant, or finds none and fails",
       "names with commas, with no spaces, comments or wildcards, and ^ or = only at the very "
       "start"},
      {"adapters", Concat("\\^?=?,*", adapter, "(,+", adapter, "){0,31},*"), kExact,
       "NCCL misses adapters, and with none it falls back to TCP or fails",
       "up to 32 of NAME or NAME:PORT, with commas, with no spaces, comments or wildcards, and ^ "
       "or = only "
       "at the very start"},
      {"level",
       Concat("LOC|NVL|NVB|C2C|PIX|PXB|P2C|PXN|PHB|SYS|[0-9]{1,9}", is_rccl ? "|XGMI" : ""), kExact,
       "NCCL ignores it, silently",
       "LOC, NVL, NVB, C2C, PIX, PXB, P2C, PXN, PHB or SYS, in capitals"},
      {"providers", "[[:alnum:]_;,^]+", kAnyCase, "libfabric misses a provider",
       "names with commas and no spaces, such as efa or ^tcp,udp"},
      {"network", "[^,${]+", kAnyCase, kFails,
       "one network's name, such as IB or Socket, or remove the entry", false},
      {"plugins", ListOf(plugin), kExact, "NCCL does without the plugin",
       "none, or suffixes or full paths with commas, and no ~, $ or {{"},
      {"plugin", plugin, kExact, "NCCL does without the plugin",
       "none, or one suffix or full path, with no ~, $ or {{"},
      {"socket-family", "AF_INET6?", kExact, kIgnored, "AF_INET or AF_INET6"},
      {"ib-family", "AF_INET6?", kExact, "NCCL takes it as AF_INET", "AF_INET or AF_INET6"},
      {"subnet", Concat("(", byte, "\\.){3}", byte, bits), kAnyCase, kIgnored,
       "ADDRESS/BITS, as in 10.1.0.0/16"},
      {"file", path, kExact, "the file is not found, and the job runs without it", kWholePath},
      {"graph-file", path, kExact, kFails, kWholePath, false},
      {"output", path, kExact, "NCCL writes to another file or to none", kWholePath},
      {"log-level", Concat("none|version|warn|attn|info|abort|trace", is_rccl ? "|error" : ""),
       kAnyCase, "NCCL logs nothing", "VERSION, WARN, INFO or TRACE"},
      {"subsystems", "\\^?" + ListOf(subsystem), kAnyCase, "NCCL drops the whole list",
       "some of INIT, COLL, P2P, SHM, NET, GRAPH, TUNING, ENV, ALLOC, ALLOC_HOST, CALL, PROXY, "
       "NVLS, BOOTSTRAP, REG, PROFILE, RAS, DESTROY and ALL, with commas"},
      {"root-address", address, kExact, kFails, "HOST:PORT or [IPV6]:PORT", false},
      {"ras-address", address, kExact, "the job has no RAS port", "HOST:PORT or [IPV6]:PORT"},
      {"device-policy", "auto|all|max:0*[1-9][0-9]*", kAnyCase, kIgnored, "AUTO, ALL or MAX:N"},
      {"cta-policy", Concat("[012]|", policy, "(\\|", policy, ")*"), kAnyCase,
       "NCCL ignores some or all of it", "0, 1 or 2, or DEFAULT, EFFICIENCY or ZERO"},
      {"merge-level", "LOC|PORT|PIX|PXB|P2C|PXN|PHB|SYS", kExact,
       "NCCL may take it as LOC, and merge nothing",
       "LOC, PORT, PIX, PXB, P2C, PXN, PHB or SYS, in capitals"},
      {"merge-policy", "all|rail", kAnyCase, "NCCL takes it as ALL", "ALL or RAIL"},
      {"merges", Concat(ListOf(adapter), "(;+", ListOf(adapter), ")*;*"), kExact, kFails,
       "groups of adapters with no spaces, as in mlx5_0,mlx5_1;mlx5_2,mlx5_3"},
      {"launch-mode", "parallel|group", kAnyCase, "NCCL takes it as PARALLEL", "PARALLEL or GROUP"},
      {"check-mode", "default|debug_local|debug_global", kAnyCase, kIgnored,
       "DEFAULT, DEBUG_LOCAL or DEBUG_GLOBAL"},
      {"cores", ListOf(" *[0-9]+"), kExact, "NCCL uses other cores than were meant",
       "each core's number, with commas and no ranges"},
      {"thresholds", "-?[0-9]+( +-?[0-9]+){0,5}", kExact, "NCCL reads only a part of it",
       "up to six integers, with spaces"},
      {"magic", "(1[0-7]|[0-9]?)[0-9]{1,18}|18[0-4][0-9]{17}|0x[0-9a-f]{1,16}", kAnyCase, kIgnored,
       "one number of 64 bits, in decimal or after 0x"},
      {"factor", "[0-9]+(\\.[0-9]*)?|\\.[0-9]+", kExact, "NCCL ignores or misreads it",
       "a number, such as 2"},
  };
}

bool ExcludesEveryProtocol(std::string_view value) {
  const std::string groups = MeaningOfChoices(value, kProtocols) + ";";
  return Contains(groups, ":;") || (groups.starts_with(';') && !Split(value, ';').empty());
}

class Expression {
 public:
  explicit Expression(const Grammar& grammar) {
    const int flags = REG_EXTENDED | REG_NOSUB | (grammar.any_case ? REG_ICASE : 0);
    if (regcomp(&compiled_, Concat("^(", grammar.pattern, ")$").c_str(), flags) != 0)
      throw std::runtime_error(Concat("cannot compile the grammar ", grammar.name));
  }
  ~Expression() { regfree(&compiled_); }
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;

  bool Matches(const char* text) const { return regexec(&compiled_, text, 0, nullptr, 0) == 0; }

 private:
  regex_t compiled_{};
};

const Grammar& FindGrammar(std::string_view name, bool is_rccl) {
  static const std::vector<Grammar> by_library[] = {Grammars(false), Grammars(true)};
  const std::vector<Grammar>& all = by_library[is_rccl ? 1 : 0];
  return all.at(std::ranges::find(all, name, &Grammar::name) - all.begin());
}

bool Fits(const Grammar& rule, const char* value) {
  static std::map<const Grammar*, Expression> expressions;
  if (*value == '\0') return rule.may_be_empty;
  return expressions.try_emplace(&rule, rule).first->second.Matches(value);
}

// NCCL takes one range, and stops reading it at a comma.
std::string WhatNcclReads(const Grammar& rule, std::string_view value) {
  return std::string(rule.name == "subnet" ? value.substr(0, value.find(',')) : value);
}

}  // namespace

std::optional<std::string> MeaningOfText(std::string_view grammar, const std::string& text,
                                         bool is_rccl) {
  const Grammar& rule = FindGrammar(grammar, is_rccl);
  std::string value = WhatNcclReads(rule, text);
  if (!Fits(rule, value.c_str()))
    return rule.effect.starts_with(kIgnored) ? std::nullopt : std::optional(value);
  const std::string lower = ToLower(value);
  if (grammar.starts_with("plugin")) return value.empty() || lower == "none" ? "none" : value;
  if (value.empty()) return std::nullopt;
  if (grammar == "algorithms") return MeaningOfChoices(value, kAlgorithms);
  if (grammar == "protocols") return MeaningOfChoices(value, kProtocols);
  if (grammar == "thresholds") return Join(Split(value, ' '), " ");
  if (const std::optional<int64_t> old = ParseDecimal(value); old && grammar == "level")
    return std::array{"LOC", "PIX", "PXB", "PHB", "SYS"}[std::min<int64_t>(*old, 4)];
  return rule.any_case ? lower : value;
}

Problem BreaksGrammar(std::string_view grammar, const WipedText& value, bool is_rccl) {
  const Grammar& rule = FindGrammar(grammar, is_rccl);
  const bool fits = Fits(rule, value.c_str());
  if (fits && grammar == "protocols" && ExcludesEveryProtocol(value.view()))
    return Finding{"bad-value", "",
                   "excludes every protocol, so the first collective fails; leave it one"};
  if (fits) return std::nullopt;
  if (const std::string read = WhatNcclReads(rule, value.view());
      !read.empty() && Fits(rule, read.c_str()))
    return Finding{
        "bad-value", "",
        "is a list, of which NCCL uses only the first range; write one that covers them all"};
  return Finding{"bad-value", "",
                 Concat(value.empty() ? "is empty" : "is malformed", ", so ", rule.effect,
                        "; write ", rule.advice)};
}

}  // namespace env_vault
