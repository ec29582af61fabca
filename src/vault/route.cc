#include "vault/route.h"

#include <sys/un.h>

#include "base/http/host_rules.h"
#include "base/text.h"

namespace env_vault {
namespace {

bool AllowsPlainHttp(const ConnectionSettings& settings, std::string_view host) {
  return settings.allow_http || IsLoopback(host);
}

Proxy ProxyInSettings(const ConnectionSettings& settings, const Url& url) {
  if (!url.socket_path.empty()) return {};
  // Vault's own variables hold for every address, whatever NO_PROXY says.
  if (!settings.proxy_address.empty()) return {settings.proxy_address, "VAULT_PROXY_ADDR"};
  if (!settings.vault_http_proxy.empty()) return {settings.vault_http_proxy, "VAULT_HTTP_PROXY"};
  if (!url.tls || IsLoopback(url.host) || IsExemptFromProxy(url, settings.no_proxy)) return {};
  return {settings.https_proxy, "HTTPS_PROXY"};
}

// A standby names the active node without our path prefix, and may encode the path another way.
bool IsSameApiRequest(const Url& address, const Url& from, const Url& to) {
  const auto api_path = [&](std::string_view target) {
    if (target.starts_with(address.target + "/v1/")) target.remove_prefix(address.target.size());
    return PercentDecode(target.substr(0, target.find('?')));
  };
  const std::string_view query = RestOfLineAfter("?", to.target);
  return api_path(from.target) == api_path(to.target) &&
         (query.empty() || query == RestOfLineAfter("?", from.target));
}

Error BadRedirect(std::string_view problem) {
  return {ErrorKind::kConnection,
          Concat("Vault's redirect ", problem, "; check api_addr in its configuration")};
}

}  // namespace

Result<Url> ParseAddress(const ConnectionSettings& settings) {
  const bool is_agent = !settings.agent_address.empty();
  const std::string& text = is_agent ? settings.agent_address : settings.address;
  if (text.empty())
    return BadSetting("VAULT_ADDR is not set; set it to Vault's address, as https://HOST:8200");
  const auto bad_address = [&](std::string_view problem) {
    return BadSetting(Concat(is_agent ? "VAULT_AGENT_ADDR " : "VAULT_ADDR ", problem));
  };
  if (constexpr std::string_view kUnix = "unix://"; text.starts_with(kUnix)) {
    const std::string path =
        text.substr(kUnix.size(), text.find_last_not_of('/') + 1 - kUnix.size());
    if (Trim(path, "/").empty() || path.size() >= sizeof(sockaddr_un::sun_path)) {
      return bad_address("needs a socket path of 1 to 107 bytes, as in unix:///run/vault.sock");
    }
    return Url{.tls = false, .host = "localhost", .port = 80, .socket_path = path};
  }
  Result<Url> url = ParseUrl(text);
  if (!url.ok()) return bad_address(url.error().message);
  if (Contains(url->target, "?")) return bad_address("has a query; write https://HOST:8200");
  if (!url->tls && !AllowsPlainHttp(settings, url->host)) {
    return bad_address(
        "is plain http:// to another host, which would expose the token; use https://, or set "
        "NCCL_ENV_VAULT_ALLOW_HTTP=1 if a service mesh encrypts it");
  }
  // Vault does not take a path with a doubled slash.
  const std::string prefix = Join(Split(url->target, '/'), "/");
  url->target = prefix.empty() ? "" : "/" + prefix;
  return url;
}

Result<Proxy> ChooseProxy(const ConnectionSettings& settings, const Url& url) {
  Proxy proxy = ProxyInSettings(settings, url);
  if (proxy.url.empty()) return proxy;
  const std::string host = ProxyHost(proxy.url);
  if (host.empty())
    return BadSetting(Concat(proxy.setting, " is not a URL; write http://HOST:PORT"));
  if (url.tls || AllowsPlainHttp(settings, host)) return proxy;
  return BadSetting(Concat(proxy.setting,
                           " would carry plain http:// to another host, which would ",
                           "expose the token; use https://, or set NCCL_ENV_VAULT_ALLOW_HTTP=1"));
}

Result<Url> FollowRedirect(const ConnectionSettings& settings, const Url& address, const Url& from,
                           const std::string& location) {
  if (settings.disable_redirects) {
    return Error{ErrorKind::kConnection,
                 "Vault redirects, as a standby does, and VAULT_DISABLE_REDIRECTS is on; turn it "
                 "off, or use the address of the active node"};
  }
  const bool same_server = location.starts_with('/') && !location.starts_with("//");
  Result<Url> to = ParseUrl(same_server ? from.Origin() + location : location);
  if (!to.ok()) return BadRedirect("has no usable Location");
  if (same_server) {
    to->socket_path = from.socket_path;
  } else if (!to->tls && (from.tls || !AllowsPlainHttp(settings, to->host))) {
    return BadRedirect(Concat("leads to plain ", to->Describe(), " and was not followed"));
  }
  if (!IsSameApiRequest(address, from, *to)) {
    return Error{
        ErrorKind::kConnection,
        Concat("a redirect leads to another page at ", to->Describe(), ", such as one to sign in, ",
               "and was not followed; put the address of Vault's API, with any path before /v1, "
               "in VAULT_ADDR, or give an access proxy what it needs in VAULT_HEADERS")};
  }
  return to;
}

}  // namespace env_vault
