#pragma once

#include <curl/curl.h>

#include <string>
#include <string_view>

#include "base/file.h"
#include "base/http/transport.h"

namespace env_vault {

// What the callbacks saw during an exchange, and libcurl does not report.
struct ConnectionNotes {
  int socket_error = 0;  // An errno value.
  int verify_error = 0;  // OpenSSL's verdict on a certificate that failed.
};

// We bind to whichever libcurl the host has loaded, and may touch its SSL_CTX only if that is ours.
bool CurlSharesOurOpenSsl();

// Sets options on a handle and remembers the first failure, so that no request leaves with a
// safeguard missing.
class CurlOptions {
 public:
  // A libcurl before 7.77 reads its CAs from a file, which goes in `authorities`. Keep that with
  // the handle, because a connection is reused only while the file's path stays the same.
  CurlOptions(CURL* curl, FileDescriptor& authorities) : curl_(curl), authorities_(authorities) {}

  template <typename Value>
  void Set(CURLoption option, Value value) {
    if (code_ == CURLE_OK) code_ = curl_easy_setopt(curl_, option, value);
  }

  // With these two, empty text unsets the option. The bytes are not copied.
  void SetText(CURLoption option, const std::string& text);
  void SetBytes(CURLoption option, std::string_view bytes);

  // Keeps libcurl from disturbing the host process.
  void SetForGuest(ConnectionNotes& notes);

  // Adds these PEM certificates to those that the server and an https:// proxy may chain to.
  void SetAuthorities(std::string_view pem);

  void SetTls(const TlsOptions& tls, ConnectionNotes& notes);

  CURLcode code() const { return code_; }

 private:
  CURL* curl_;
  FileDescriptor& authorities_;
  CURLcode code_ = CURLE_OK;
};

}  // namespace env_vault
