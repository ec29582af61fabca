#include "http/curl_reply.h"

#include <algorithm>
#include <new>

#include "base/text.h"
#include "base/time_text.h"

namespace env_vault {
namespace {

constexpr size_t kMaxHeaderBytes = 128 << 10;

}  // namespace

template <void (CurlReply::*Receive)(std::string_view)>
size_t CurlReply::Callback(char* bytes, size_t /*one*/, size_t count, void* self) {
  auto& reply = *static_cast<CurlReply*>(self);
  try {
    (reply.*Receive)({bytes, count});
  } catch (const std::bad_alloc&) {  // It must not unwind through libcurl.
    return 0;
  }
  return reply.overflow_ ? 0 : count;
}

void CurlReply::Attach(CurlOptions& options) {
  options.Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  options.Set(CURLOPT_HEADERFUNCTION, Callback<&CurlReply::ReceiveHeader>);
  options.Set(CURLOPT_HEADERDATA, this);
  options.Set(CURLOPT_WRITEFUNCTION, Callback<&CurlReply::ReceiveBody>);
  options.Set(CURLOPT_WRITEDATA, this);
}

void CurlReply::Overflow(std::string_view what, size_t limit, std::string_view advice) {
  overflow_ = {ErrorKind::kBadReply, Concat("the ", what, " is larger than ", limit, " bytes; ",
                                            advice, "check that the address is Vault's")};
}

void CurlReply::ReceiveHeader(std::string_view line) {
  header_bytes_ += line.size();
  if (header_bytes_ > kMaxHeaderBytes) return Overflow("reply's head", kMaxHeaderBytes, "");
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return;
  const std::string name = ToLower(line.substr(0, colon));
  const std::string_view value = Trim(line.substr(colon + 1));
  if (name == "location") response_.location = value;
  if (name == "x-cache") response_.x_cache = value;
  if (name == "date") {
    const time_t seconds = curl_getdate(std::string(value).c_str(), nullptr);
    response_.date = ParseUnixTime(Concat(seconds));  // Nothing for -1.
  }
}

void CurlReply::ReceiveBody(std::string_view bytes) {
  if (bytes.size() > max_body_bytes_ - response_.body.size()) {
    return Overflow("reply", max_body_bytes_, "shorten the secret, or ");
  }
  response_.body.Append(bytes);
}

HttpResponse CurlReply::Take(CURL* curl) {
  long status = 0;
  curl_off_t retry_seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_seconds);
  response_.status = static_cast<int>(status);
  if (retry_seconds > 0) {
    response_.retry_after = std::chrono::seconds(std::min<curl_off_t>(retry_seconds, INT32_MAX));
  }
  return std::move(response_);
}

}  // namespace env_vault
