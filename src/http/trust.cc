#include "http/trust.h"

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

constexpr size_t kMaxBundleBytes = 8 << 20;
constexpr int kMaxFolderDepth = 4;

// This takes what certificates there are, since folders also hold keys, notes and dead links.
void CollectCertificates(const std::string& path, int depth, std::string& pem) {
  if (const Result<std::string> found = ReadCertificates(path); found.ok()) {
    if (pem.size() < kMaxBundleBytes) pem += *found;
  } else if (depth < kMaxFolderDepth) {
    for (const std::string& name : ListFolder(path)) {
      CollectCertificates(Concat(path, "/", name), depth + 1, pem);
    }
  }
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
  if (!bytes.ok()) return bytes.error();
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

void ReadWholeStore(Trust& trust) {
  for (const std::string& path : std::exchange(trust.unread, {})) {
    CollectCertificates(path, 0, trust.pem);
  }
}

}  // namespace env_vault
