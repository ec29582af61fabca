#include "base/http/curl_errors.h"

#include <openssl/x509.h>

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
      return Contains(detail, "subject name") || Contains(detail, "common name") ? kOtherHostName
                                                                                 : kUntrusted;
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
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_SSL_CONNECT_ERROR:
      return kConnectionLost;
    default:
      return kOther;
  }
}

TransferError::Cause CauseOfVerdict(int verify_error) {
  switch (verify_error) {
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
      return TransferError::kNamesakeIssuer;
    case X509_V_ERR_HOSTNAME_MISMATCH:
      return TransferError::kNoHostName;
    case X509_V_ERR_EE_KEY_TOO_SMALL:
    case X509_V_ERR_CA_KEY_TOO_SMALL:
    case X509_V_ERR_CA_MD_TOO_WEAK:
      return TransferError::kWeakCertificate;
    default:
      return TransferError::kUntrusted;
  }
}

}  // namespace

TransferError ClassifyCurlError(CURLcode code, std::string_view detail, long tunnel_status,
                                int verify_error) {
  if (verify_error != X509_V_OK) {
    return {CauseOfVerdict(verify_error), X509_verify_cert_error_string(verify_error)};
  }
  if (tunnel_status == 403 || tunnel_status == 407) {
    return {TransferError::kProxyRefusal, Concat("HTTP ", tunnel_status)};
  }
  if (code == CURLE_FILE_COULDNT_READ_FILE) {
    return {TransferError::kOther,
            "a libcurl before 7.77 needs memfd_create and /proc for its CAs"};
  }
  // libcurl's own text can quote a proxy's URL, password and all.
  const bool quotable = !detail.empty() && !Contains(detail, "@");
  return {CauseOf(code, detail), quotable ? Printable(detail) : curl_easy_strerror(code)};
}

}  // namespace env_vault
