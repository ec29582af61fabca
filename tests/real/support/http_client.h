// HTTP for tests. It shares no code with the plugin, and never uses a proxy.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace test_support {

struct HttpRequest {
  std::string method = "GET";
  std::string url;                   // Sent as it is, dot segments included.
  std::vector<std::string> headers;  // "Name: value"
  std::string body;
  std::string ca_file;
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  std::string identity_file;  // A client certificate and its key.
  std::string unix_socket;    // Connects here in place of the URL's host.
};

struct HttpReply {
  int status = 0;
  std::map<std::string, std::string> headers;  // Lower-case names.
  std::string body;
  std::string error;  // Empty if the whole reply arrived.
};

// Uses HTTP/1.1 on a new connection. A body above 16 MiB is an error.
HttpReply SendHttp(const HttpRequest& request);

// Percent-encodes each segment.
std::string EncodeUrlPath(const std::string& path);

}  // namespace test_support
