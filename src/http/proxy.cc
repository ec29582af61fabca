#include "http/proxy.h"

#include "base/text.h"
#include "http/ip_address.h"
#include "settings/values.h"

namespace env_vault {
namespace {

// `rule` is *, an address, a range, or a domain; an address or domain may have a port.
bool RuleExempts(std::string_view rule, const Url& url) {
  if (rule == "*") return true;
  const std::optional<IpAddress> address = IpAddress::Parse(url.host);
  if (address && address->IsIn(rule)) return true;

  if (const size_t colon = rule.rfind(':'); colon != std::string_view::npos) {
    if (ParseDecimal(rule.substr(colon + 1)) != url.port) return false;
    rule = rule.substr(0, colon);
  }
  if (address) return address->IsIn(rule);
  if (rule.starts_with("*.")) rule.remove_prefix(1);
  if (rule.starts_with('.')) return url.host.ends_with(rule);
  return !rule.empty() && Concat(".", url.host).ends_with(Concat(".", rule));
}

std::optional<Proxy> ProxyInSettings(const ConnectionSettings& settings, const Url& url) {
  if (!url.socket_path.empty()) return std::nullopt;
  // Vault's own variables hold for every address, whatever NO_PROXY says.
  if (!settings.proxy_address.empty()) return Proxy{settings.proxy_address, "VAULT_PROXY_ADDR"};
  if (!settings.vault_http_proxy.empty())
    return Proxy{settings.vault_http_proxy, "VAULT_HTTP_PROXY"};
  if (settings.https_proxy.empty() || !url.tls || IsLoopback(url.host)) return std::nullopt;
  for (const std::string_view rule : Split(settings.no_proxy, ',')) {
    if (RuleExempts(ToLower(Trim(rule)), url)) return std::nullopt;
  }
  return Proxy{settings.https_proxy, "HTTPS_PROXY"};
}

}  // namespace

Result<std::optional<Proxy>> ChooseProxy(const ConnectionSettings& settings, const Url& url) {
  std::optional<Proxy> proxy = ProxyInSettings(settings, url);
  if (!proxy) return proxy;
  const std::string host = ProxyHost(proxy->url);
  if (host.empty())
    return BadValue(Concat(proxy->setting, " is not a URL; write http://HOST:PORT"));
  if (!url.tls && !settings.allow_http && !IsLoopback(host)) {
    return BadValue(Concat(proxy->setting,
                           " would carry plain http:// to another host, which would ",
                           "expose the token; use https://, or set NCCL_ENV_VAULT_ALLOW_HTTP=1"));
  }
  return proxy;
}

}  // namespace env_vault
