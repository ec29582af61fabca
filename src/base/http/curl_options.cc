#include "base/http/curl_options.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>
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
curl_socket_t OpenSocket(void* notes, curlsocktype /*purpose*/, curl_sockaddr* address) {
  const int opened = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  if (opened < 0) static_cast<ConnectionNotes*>(notes)->socket_error = errno;
  return opened;
}

bool NamesAHost(const X509* certificate) {
  const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int at = 0; at < sk_GENERAL_NAME_num(names.get()); ++at) {
    const int type = sk_GENERAL_NAME_value(names.get(), at)->type;
    if (type == GEN_DNS || type == GEN_IPADD) return true;
  }
  return false;
}

// libcurl would go by the common name of a certificate that names no host, as those of people do.
int Judge(int verified, X509_STORE_CTX* check) {
  if (verified != 0 && X509_STORE_CTX_get_error_depth(check) == 0 &&
      !NamesAHost(X509_STORE_CTX_get_current_cert(check))) {
    X509_STORE_CTX_set_error(check, X509_V_ERR_HOSTNAME_MISMATCH);
    verified = 0;
  }
  const auto* connection =
      static_cast<SSL*>(X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx()));
  auto* notes = static_cast<ConnectionNotes*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection)));
  if (verified == 0) notes->verify_error = X509_STORE_CTX_get_error(check);
  return verified;
}

// `notes` is null if nothing is to be verified.
CURLcode PrepareHandshake(CURL* /*curl*/, void* ssl_context, void* notes) {
  auto* context = static_cast<SSL_CTX*>(ssl_context);
  // libcurl honours SSLKEYLOGFILE, which would put the keys to the token's connection in a file.
  SSL_CTX_set_keylog_callback(context, nullptr);
  if (notes == nullptr) return CURLE_OK;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, Judge);
  return SSL_CTX_set_app_data(context, notes) == 1 ? CURLE_OK : CURLE_OUT_OF_MEMORY;
}

}  // namespace

bool CurlSharesOurOpenSsl() {
  const char* backend = curl_version_info(CURLVERSION_NOW)->ssl_version;
  return backend != nullptr &&
         std::string_view(backend).starts_with(Concat("OpenSSL/", OPENSSL_VERSION_MAJOR, "."));
}

void CurlOptions::SetText(CURLoption option, const std::string& text) {
  Set(option, text.empty() ? nullptr : text.c_str());
}

void CurlOptions::SetBytes(CURLoption option, std::string_view bytes) {
  curl_blob blob{const_cast<char*>(bytes.data()), bytes.size(), CURL_BLOB_NOCOPY};
  Set(option, bytes.empty() ? nullptr : &blob);
}

void CurlOptions::SetForGuest(ConnectionNotes& notes) {
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_OPENSOCKETFUNCTION, OpenSocket);
  Set(CURLOPT_OPENSOCKETDATA, &notes);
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
    if (!authorities_.valid()) ThrowIfOutOfDescriptors(errno);
  }
  const int file = authorities_.get();
  const std::string path = Concat("/proc/thread-self/fd/", file);
  const bool usable = ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
                      WriteAll(file, pem).ok() && access(path.c_str(), F_OK) == 0;
  code_ = usable ? CURLE_OK : CURLE_FILE_COULDNT_READ_FILE;
  SetText(CURLOPT_CAINFO, path);
  SetText(CURLOPT_PROXY_CAINFO, path);
}

void CurlOptions::SetTls(const TlsOptions& tls, ConnectionNotes& notes) {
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
    Set(CURLOPT_SSL_CTX_DATA, tls.verify ? &notes : nullptr);
  }
}

}  // namespace env_vault
