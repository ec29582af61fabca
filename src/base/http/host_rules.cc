#include "base/http/host_rules.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"

namespace env_vault {
namespace {

// Gives the 4 or 16 bytes of an IP address, which may be in brackets. Other text has none.
std::vector<uint8_t> AddressBytes(std::string_view text) {
  const std::string bare(Trim(text, "[]"));
  const bool is_v6 = Contains(bare, ":");
  std::vector<uint8_t> bytes(is_v6 ? 16 : 4);
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, bare.c_str(), bytes.data()) != 1) bytes.clear();
  return bytes;
}

// `network` is an address, or a range such as 10.0.0.0/8.
bool IsInNetwork(std::string_view host, std::string_view network) {
  const size_t slash = network.find('/');
  const std::vector<uint8_t> address = AddressBytes(host);
  const std::vector<uint8_t> first = AddressBytes(network.substr(0, slash));
  const int64_t bits = 8 * std::ssize(address);
  const int64_t prefix = slash == std::string_view::npos
                             ? bits
                             : ParseDecimal(network.substr(slash + 1)).value_or(INT64_MAX);
  if (address.empty() || first.size() != address.size() || prefix > bits) return false;
  for (int64_t bit = 0; bit < prefix; ++bit) {
    if (((address[bit / 8] ^ first[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

// `rule` is *, an address, a range, or a domain. An address or domain may have a port.
bool RuleExempts(std::string_view rule, const Url& url) {
  if (rule == "*" || IsInNetwork(url.host, rule)) return true;
  if (const size_t colon = rule.rfind(':'); colon != std::string_view::npos) {
    if (ParseDecimal(rule.substr(colon + 1)) != url.port) return false;
    rule = rule.substr(0, colon);
  }
  if (!AddressBytes(url.host).empty()) return IsInNetwork(url.host, rule);
  if (rule.starts_with("*.")) rule.remove_prefix(1);
  if (rule.starts_with('.')) return url.host.ends_with(rule);
  return !rule.empty() && Concat(".", url.host).ends_with(Concat(".", rule));
}

}  // namespace

bool IsLoopback(std::string_view host) {
  return host == "localhost" || IsInNetwork(host, "127.0.0.0/8") || IsInNetwork(host, "::1");
}

bool IsExemptFromProxy(const Url& url, std::string_view list) {
  return std::ranges::any_of(Split(list, ','), [&](std::string_view rule) {
    return RuleExempts(ToLower(Trim(rule)), url);
  });
}

}  // namespace env_vault
