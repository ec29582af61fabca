#include "vault/explain.h"

#include "base/http/curl_errors.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

Status Explain(CURLcode code, std::string_view detail) {
  return ExplainTransfer(ClassifyCurlError(code, detail, 0, 0),
                         *ParseUrl("https://vault.example:8200"), {}, "");
}

TEST(Transfer, AFailedLookUpIsWorthAnotherTry) {
  for (const CURLcode code : {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY}) {
    EXPECT_THAT(Explain(code, ""),
                FailsWith(ErrorKind::kUnavailable, "cannot look up https://vault.example:8200"));
  }
}

TEST(Transfer, AnAlertAboutTheClientCertificateIsFinal) {
  for (const char* detail : {"SSL routines::tlsv13 alert certificate required",
                             "SSL routines::tlsv1 alert unknown ca"}) {
    EXPECT_THAT(Explain(CURLE_RECV_ERROR, detail),
                FailsWith(ErrorKind::kConnection, "wants a client certificate"));
  }
}

}  // namespace
}  // namespace env_vault
