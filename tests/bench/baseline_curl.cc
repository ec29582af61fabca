// The baseline for start-up: a plugin whose init is one verified GET with the system's libcurl.
// It parses nothing, and getEnv gives the whole reply for any name.

#include <curl/curl.h>

#include <cstdlib>
#include <string>

#include "nccl/env_v2.h"

namespace {

std::string reply;

size_t Append(char* data, size_t /*one*/, size_t size, void* /*context*/) {
  reply.append(data, size);
  return size;
}

ncclResult_t Init(uint8_t, uint8_t, uint8_t, const char*, ncclDebugLogger_t) {
  const char* address = getenv("VAULT_ADDR");
  const char* token = getenv("VAULT_TOKEN");
  const char* ca = getenv("VAULT_CACERT");
  if (address == nullptr || token == nullptr || ca == nullptr) return ncclInvalidUsage;
  const std::string url = std::string(address) + "/v1/secret/data/nccl";
  const std::string header = std::string("X-Vault-Token: ") + token;

  CURL* curl = curl_easy_init();
  curl_slist* headers = curl_slist_append(nullptr, header.c_str());
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  // Its fastest: no system roots to load, no HTTP/2 preface, no signal handlers to swap.
  curl_easy_setopt(curl, CURLOPT_CAINFO, ca);
  curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  const CURLcode result = curl_easy_perform(curl);
  curl_easy_cleanup(curl);
  curl_slist_free_all(headers);
  return result == CURLE_OK ? ncclSuccess : ncclSystemError;
}

ncclResult_t Finalize() { return ncclSuccess; }
const char* GetEnv(const char* /*name*/) { return reply.c_str(); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" const ncclEnv_v2_t ncclEnvPlugin_v2 = {"baselineCurl", Init, Finalize, GetEnv};
#pragma GCC visibility pop
