#include "http/curl_options.h"

#include <openssl/ssl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/text.h"

namespace env_vault {
namespace {

// The headers of an older libcurl lack these options. The first two are of 7.77, the last of 7.87.
constexpr auto kCaInfoBlob = static_cast<CURLoption>(CURLOPTTYPE_BLOB + 309);
constexpr auto kProxyCaInfoBlob = static_cast<CURLoption>(CURLOPTTYPE_BLOB + 310);
constexpr auto kQuickExit = static_cast<CURLoption>(CURLOPTTYPE_LONG + 322);

// The host may start a program while we are connected.
curl_socket_t OpenSocket(void* /*context*/, curlsocktype /*purpose*/, curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

// This only listens, and leaves the verdict as it is.
int NoteVerdict(int verified, X509_STORE_CTX* check) {
  const auto* connection =
      static_cast<SSL*>(X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx()));
  auto* verify_error = static_cast<int*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection)));
  if (verified == 0) *verify_error = X509_STORE_CTX_get_error(check);
  return verified;
}

CURLcode PrepareHandshake(CURL* /*curl*/, void* ssl_context, void* verify_error) {
  auto* context = static_cast<SSL_CTX*>(ssl_context);
  // libcurl honours SSLKEYLOGFILE, which would put the keys to the token's connection in a file.
  SSL_CTX_set_keylog_callback(context, nullptr);
  if (const int mode = SSL_CTX_get_verify_mode(context); mode != SSL_VERIFY_NONE) {
    if (SSL_CTX_set_app_data(context, verify_error) != 1) return CURLE_OUT_OF_MEMORY;
    SSL_CTX_set_verify(context, mode, NoteVerdict);
  }
  return CURLE_OK;
}

// We bind to whichever libcurl the host has loaded, and may touch its SSL_CTX only if that is ours.
bool CurlSharesOurOpenSsl() {
  const char* backend = curl_version_info(CURLVERSION_NOW)->ssl_version;
  return backend != nullptr &&
         std::string_view(backend).starts_with(Concat("OpenSSL/", OPENSSL_VERSION_MAJOR, "."));
}

}  // namespace

void CurlOptions::SetText(CURLoption option, const std::string& text) {
  Set(option, text.empty() ? nullptr : text.c_str());
}

void CurlOptions::SetBytes(CURLoption option, std::string_view bytes) {
  curl_blob blob{const_cast<char*>(bytes.data()), bytes.size(), CURL_BLOB_NOCOPY};
  Set(option, bytes.empty() ? nullptr : &blob);
}

void CurlOptions::SetForGuest() {
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_OPENSOCKETFUNCTION, OpenSocket);
  // Do not wait for a slow resolver past the time-out. An older libcurl refuses, and waits.
  curl_easy_setopt(curl_, kQuickExit, 1L);
}

void CurlOptions::SetAuthorities(std::string_view pem) {
  if (code_ != CURLE_OK || pem.empty()) return;
  SetBytes(kCaInfoBlob, pem);
  SetBytes(kProxyCaInfoBlob, pem);
  if (code_ != CURLE_UNKNOWN_OPTION) return;

  // An older libcurl takes only a path. Filling its SSL_CTX instead would leave it with no CA
  // named, and some builds then trust OpenSSL's defaults as well.
  if (!authorities_.valid()) {
    authorities_ = FileDescriptor(memfd_create("nccl-env-vault-ca", MFD_CLOEXEC));
  }
  const int file = authorities_.get();
  const std::string path = Concat("/proc/thread-self/fd/", file);
  const bool usable = ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
                      WriteAll(file, pem).ok() && access(path.c_str(), F_OK) == 0;
  code_ = usable ? CURLE_OK : CURLE_FILE_COULDNT_READ_FILE;
  SetText(CURLOPT_CAINFO, path);
  SetText(CURLOPT_PROXY_CAINFO, path);
}

void CurlOptions::SetTls(const TlsOptions& tls, int* verify_error) {
  Set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  Set(CURLOPT_SSL_VERIFYPEER, tls.verify ? 1L : 0L);
  Set(CURLOPT_SSL_VERIFYHOST, tls.verify ? 2L : 0L);
  // The compiled-in file and folder stay trusted until each is overwritten. If no CA at all is
  // named, some builds trust OpenSSL's defaults, so they get a folder that can hold nothing.
  const bool trusts_none = tls.trust.pem.empty() && tls.trust.hashed_folders.empty();
  const std::string folders = trusts_none ? "/dev/null" : tls.trust.hashed_folders;
  SetText(CURLOPT_CAINFO, "");
  SetText(CURLOPT_CAPATH, folders);

  // As in the vault command, an https:// proxy is held to the same trust.
  Set(CURLOPT_PROXY_SSL_VERIFYPEER, tls.verify ? 1L : 0L);
  Set(CURLOPT_PROXY_SSL_VERIFYHOST, tls.verify ? 2L : 0L);
  SetText(CURLOPT_PROXY_CAINFO, "");
  SetText(CURLOPT_PROXY_CAPATH, folders);

  SetAuthorities(tls.trust.pem);
  SetBytes(CURLOPT_SSLCERT_BLOB, tls.client_certificate.view());
  SetBytes(CURLOPT_SSLKEY_BLOB, tls.client_key.view());
  if (CurlSharesOurOpenSsl()) {
    Set(CURLOPT_SSL_CTX_FUNCTION, PrepareHandshake);
    Set(CURLOPT_SSL_CTX_DATA, verify_error);
  }
}

}  // namespace env_vault
