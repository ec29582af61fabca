#include "real/support/http_client.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <unistd.h>

#include <memory>
#include <sstream>
#include <stdexcept>

namespace test_support {
namespace {

constexpr size_t kLargestReply = 16 << 20;

size_t AppendToString(const char* data, size_t, size_t size, void* destination) {
  auto& text = *static_cast<std::string*>(destination);
  return text.append(data, size).size() > kLargestReply ? 0 : size;
}

std::map<std::string, std::string> ParseHeaderLines(const std::string& text) {
  std::map<std::string, std::string> headers;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    std::string name = line.substr(0, colon);
    for (char& c : name) c = static_cast<char>(tolower(static_cast<unsigned char>(c)));
    headers[name] = line.substr(colon + 2, line.find('\r') - colon - 2);
  }
  return headers;
}

}  // namespace

HttpReply SendHttp(const HttpRequest& request) {
  HttpReply reply;
  std::string header_lines;
  curl_slist* headers = nullptr;
  for (const std::string& line : request.headers)
    headers = curl_slist_append(headers, line.c_str());

  CURL* curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method != "GET") curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  if (!request.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, request.ca_file.c_str());
  if (!request.identity_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_SSLCERT, request.identity_file.c_str());
  }
  if (!request.unix_socket.empty()) {
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, request.unix_socket.c_str());
  }
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, AppendToString);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &header_lines);
  if (const CURLcode code = curl_easy_perform(curl)) reply.error = curl_easy_strerror(code);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_cleanup(curl);
  curl_slist_free_all(headers);

  reply.status = static_cast<int>(status);
  reply.headers = ParseHeaderLines(header_lines);
  return reply;
}

std::string EncodeUrlPath(const std::string& path) {
  std::string encoded;
  for (const char c : path) {
    const std::unique_ptr<char, decltype(&curl_free)> escape(curl_easy_escape(nullptr, &c, 1),
                                                             curl_free);
    encoded += c == '/' ? "/" : escape.get();
  }
  return encoded;
}

}  // namespace test_support
