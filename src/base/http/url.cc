#include "base/http/url.h"

#include <curl/curl.h>

#include <memory>
#include <new>

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;
using CurlUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

CurlUrl NewUrl() {
  CurlUrl url(curl_url(), curl_url_cleanup);
  if (!url) throw std::bad_alloc();
  return url;
}

// A part that the URL lacks is empty.
std::string UrlPart(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, CURLU_DEFAULT_PORT) == CURLUE_OUT_OF_MEMORY) {
    throw std::bad_alloc();
  }
  const CurlText owner(text, curl_free);
  return text == nullptr ? "" : text;
}

// Gives nothing for text that cannot be a host's name. An older libcurl refuses only spaces there.
std::string HostOf(CURLU* url) {
  const std::string host = ToLower(UrlPart(url, CURLUPART_HOST));
  const bool is_ipv6 = host.starts_with('[');
  return is_ipv6 || host.find_first_of("\r\n\t!{}[]\\$'\"^`*<>=;,+&()") == std::string::npos ? host
                                                                                             : "";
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
    return BadSetting("does not start with a known scheme; write https://HOST:8200");
  }
  const CurlUrl parsed = NewUrl();
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), 0);
  url.host = HostOf(parsed.get());
  if (code != CURLUE_OK || url.host.empty()) {
    // curl_url_strerror would need libcurl 7.80.
    const char* part = code == CURLUE_BAD_PORT_NUMBER ? " (its port is wrong)" : "";
    return BadSetting(Concat("is not a valid URL", part, "; write https://HOST:8200"));
  }
  if (!UrlPart(parsed.get(), CURLUPART_USER).empty() ||
      !UrlPart(parsed.get(), CURLUPART_PASSWORD).empty()) {
    return BadSetting("has a user name or password, which Vault does not use; remove it");
  }
  url.port = static_cast<int>(ParseDecimal(UrlPart(parsed.get(), CURLUPART_PORT)).value_or(0));
  url.target = UrlPart(parsed.get(), CURLUPART_PATH);
  if (const std::string query = UrlPart(parsed.get(), CURLUPART_QUERY); !query.empty()) {
    url.target += "?" + query;
  }
  return url;
}

std::string ProxyHost(const std::string& text) {
  const CurlUrl parsed = NewUrl();
  curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(),
               CURLU_DEFAULT_SCHEME | CURLU_NON_SUPPORT_SCHEME);
  return HostOf(parsed.get());
}

std::string PercentEncode(std::string_view text) {
  const CurlText encoded(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
      curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

std::string EncodePath(std::string_view path) {
  std::vector<std::string> segments;
  for (const std::string_view segment : Split(path, '/'))
    segments.push_back(PercentEncode(segment));
  return Join(segments, "/");
}

std::string PercentDecode(std::string_view text) {
  int size = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, std::string(text).c_str(), 0, &size),
                         curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<size_t>(size)};
}

}  // namespace env_vault
