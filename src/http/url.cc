#include "http/url.h"

#include <curl/curl.h>
#include <sys/un.h>

#include <memory>
#include <new>

#include "base/printable.h"
#include "base/text.h"
#include "http/ip_address.h"
#include "settings/values.h"

namespace env_vault {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;
using CurlUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

CurlUrl NewUrl() {
  CurlUrl url(curl_url(), curl_url_cleanup);
  if (!url) throw std::bad_alloc();
  return url;
}

// Empty if the URL has no such part.
std::string UrlPart(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, CURLU_DEFAULT_PORT) == CURLUE_OUT_OF_MEMORY) {
    throw std::bad_alloc();
  }
  const CurlText owner(text, curl_free);
  return text == nullptr ? "" : text;
}

}  // namespace

std::string Url::Origin() const { return Concat(tls ? "https://" : "http://", host, ":", port); }

std::string Url::Describe() const {
  return Printable(socket_path.empty() ? Origin() : "unix://" + socket_path);
}

Result<Url> ParseUrl(const std::string& text) {
  Url url;
  url.tls = ToLower(text).starts_with("https://");
  if (!url.tls && !ToLower(text).starts_with("http://")) {
    return BadValue("does not start with a known scheme; write https://HOST:8200");
  }
  const CurlUrl parsed = NewUrl();
  if (const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), 0)) {
    return BadValue(Concat("is not a valid URL (", curl_url_strerror(code), ")"));
  }
  if (!UrlPart(parsed.get(), CURLUPART_USER).empty() ||
      !UrlPart(parsed.get(), CURLUPART_PASSWORD).empty()) {
    return BadValue("has a user name or password, which Vault does not use; remove it");
  }
  url.host = ToLower(UrlPart(parsed.get(), CURLUPART_HOST));
  url.port = static_cast<int>(ParseDecimal(UrlPart(parsed.get(), CURLUPART_PORT)).value_or(0));
  url.target = UrlPart(parsed.get(), CURLUPART_PATH);
  if (const std::string query = UrlPart(parsed.get(), CURLUPART_QUERY); !query.empty()) {
    url.target += "?" + query;
  }
  return url;
}

Result<Url> ParseAddress(const ConnectionSettings& settings) {
  const bool is_agent = !settings.agent_address.empty();
  const std::string& text = is_agent ? settings.agent_address : settings.address;
  const auto bad_address = [&](std::string_view problem) {
    return BadValue(Concat(is_agent ? "VAULT_AGENT_ADDR " : "VAULT_ADDR ", problem));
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
  if (!url->tls && !AllowsPlainHttp(settings, *url)) {
    return bad_address(
        "is plain http:// to another host, which would expose the token; use https://, or set "
        "NCCL_ENV_VAULT_ALLOW_HTTP=1 if a service mesh encrypts it");
  }
  // Vault refuses a path with a doubled slash.
  const std::string prefix = Join(Split(url->target, '/'), "/");
  url->target = prefix.empty() ? "" : "/" + prefix;
  return url;
}

std::string ProxyHost(const std::string& text) {
  const CurlUrl parsed = NewUrl();
  curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(),
               CURLU_DEFAULT_SCHEME | CURLU_NON_SUPPORT_SCHEME);
  return ToLower(UrlPart(parsed.get(), CURLUPART_HOST));
}

bool AllowsPlainHttp(const ConnectionSettings& settings, const Url& url) {
  return settings.allow_http || IsLoopback(url.host);
}

bool IsLoopback(std::string_view host) {
  const std::optional<IpAddress> address = IpAddress::Parse(host);
  return host == "localhost" || (address && (address->IsIn("127.0.0.0/8") || address->IsIn("::1")));
}

std::string EncodePath(std::string_view path) {
  std::vector<std::string> segments;
  for (const std::string_view segment : Split(path, '/')) {
    const CurlText encoded(
        curl_easy_escape(nullptr, segment.data(), static_cast<int>(segment.size())), curl_free);
    if (!encoded) throw std::bad_alloc();
    segments.emplace_back(encoded.get());
  }
  return Join(segments, "/");
}

}  // namespace env_vault
