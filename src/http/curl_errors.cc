#include "http/curl_errors.h"

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

TransferError::Cause CauseOf(CURLcode code, std::string_view detail) {
  using enum TransferError::Cause;
  if (Contains(detail, "wrong version number")) return kNoTls;
  if (Contains(detail, " alert ") &&
      (Contains(detail, "certificate") || Contains(detail, "unknown ca"))) {
    return kClientCertificateWanted;
  }
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
      return Contains(detail, "subject name") ? kOtherHostName : kUntrusted;
    case CURLE_SSL_CACERT_BADFILE:
      return kDamagedTrust;
    case CURLE_OUT_OF_MEMORY:
    case CURLE_WRITE_ERROR:
      return kOutOfResources;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
      return kNameLookUp;
    case CURLE_COULDNT_CONNECT:
      return kNoConnection;
    case CURLE_OPERATION_TIMEDOUT:
      return kTimeOut;
    case CURLE_PARTIAL_FILE:
      return kCutOff;
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_PROXY:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
      return kConnectionLost;
    default:
      return kOther;
  }
}

}  // namespace

TransferError ClassifyCurlError(CURLcode code, std::string_view detail, long tunnel_status) {
  if (tunnel_status == 403 || tunnel_status == 407) {
    return {TransferError::kProxyRefusal, Concat("HTTP ", tunnel_status)};
  }
  // libcurl's own text can quote a proxy's URL, password and all.
  const bool quotable = !detail.empty() && !Contains(detail, "@");
  return {CauseOf(code, detail), quotable ? Printable(detail) : curl_easy_strerror(code)};
}

}  // namespace env_vault
