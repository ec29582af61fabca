#include "base/http/trust.h"

#include <openssl/pem.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "base/exit_hold.h"
#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

constexpr size_t kMaxBundleBytes = 8 << 20;
constexpr int kMaxFolderDepth = 4;

// Passes over all but certificates, since folders also hold keys, notes and dead links.
void CollectCertificates(const std::string& path, int depth, std::string& pem) {
  if (const Result<std::string> found = ReadCertificates(path); found.ok()) {
    if (pem.size() < kMaxBundleBytes) pem += *found;
  } else if (depth < kMaxFolderDepth) {
    for (const std::string& name : ListFolder(path)) {
      CollectCertificates(Concat(path, "/", name), depth + 1, pem);
    }
  }
}

void ReadWholeStore(Trust& trust) {
  for (const std::string& path : std::exchange(trust.unread, {})) {
    CollectCertificates(path, 0, trust.pem);
  }
}

std::string_view FaultOfCertificate(const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> in(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  char no_passphrase[] = "";  // Without one, OpenSSL would prompt on the terminal.
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      in ? PEM_read_bio_X509_AUX(in.get(), nullptr, nullptr, no_passphrase) : nullptr, X509_free);
  if (!certificate) return "a damaged certificate";
  if (X509_cmp_current_time(X509_get0_notAfter(certificate.get())) < 0)
    return "an expired certificate";
  const bool is_early = X509_cmp_current_time(X509_get0_notBefore(certificate.get())) > 0;
  return is_early ? "a certificate that is not yet valid" : "";
}

bool LacksHashedNames(const std::string& folder) {
  return std::ranges::none_of(ListFolder(folder), [](const std::string& name) {
    return name.find_first_not_of("0123456789abcdef") == 8 && name.substr(8) == ".0";
  });
}

}  // namespace

bool HoldsCertificate(std::string_view text) { return Contains(text, "CERTIFICATE-----"); }

Result<std::string> ReadCertificates(const std::string& path) {
  const Result<WipedText> bytes = ReadFile(path, kMaxBundleBytes);
  RETURN_IF_ERROR(bytes);
  const WipedText text = DecodeText(bytes->view());
  if (!HoldsCertificate(text.view())) return BadSetting("it holds no PEM certificate");
  return Concat(text.view(), "\n");
}

Trust OpenStore(std::string origin, std::string bundle, std::vector<std::string> folders) {
  Trust trust{.origin = std::move(origin), .unread = folders};
  if (!bundle.empty()) trust.unread.push_back(std::move(bundle));
  std::erase_if(folders, LacksHashedNames);
  trust.hashed_folders = Join(folders, ":");
  if (folders.empty()) ReadWholeStore(trust);
  return trust;
}

Trust OpenSystemStore(const std::string& root) {
  std::string bundle;
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem"}) {
    if (bundle.empty() && access((root + path).c_str(), R_OK) == 0) bundle = root + path;
  }
  return OpenStore("the system's CA store", bundle,
                   {root + "/etc/ssl/certs", root + "/etc/pki/tls/certs",
                    root + "/etc/pki/ca-trust/extracted/pem/directory-hash"});
}

std::string RepairTrust(Trust& trust) {
  constexpr std::string_view kBegin = "-----BEGIN ";
  ReadWholeStore(trust);
  const std::string whole = std::exchange(trust.pem, "");
  trust.hashed_folders.clear();
  trust.is_repaired = true;

  const ExitHold hold;
  std::set<std::string_view> dropped;
  for (size_t start = whole.find(kBegin), end = 0; start != std::string::npos; start = end) {
    end = whole.find(kBegin, start + 1);
    const std::string block = whole.substr(start, end - start) + "\n";
    if (!HoldsCertificate(block)) continue;
    const std::string_view fault = FaultOfCertificate(block);
    if (fault.empty()) {
      trust.pem += block;
    } else {
      dropped.insert(fault);
    }
    hold.ParkIfExiting();
  }
  return Join(dropped, " and ");
}

}  // namespace env_vault
