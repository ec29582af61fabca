// Requests, and replies written as Vault writes them.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace mock_vault {

using Data = std::map<std::string, std::string>;
using Headers = std::map<std::string, std::string>;
using Time = std::chrono::system_clock::time_point;

struct ClientCertificate {
  std::string common_name;
  bool trusted = false;  // Issued by the server's own CA.
};

struct Request {
  std::string method;
  std::string target;  // As sent, with the query.
  std::string body;
  Headers headers;      // Lower-case names. cpp-httplib percent-decodes the values.
  int client_port = 0;  // Tells connections apart.
  std::optional<ClientCertificate> client_certificate;
};

struct Reply {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
};

// The fields around every answer of a secrets engine. Each string holds JSON.
struct Envelope {
  std::string data = "null";
  std::string warnings = "null";
  std::string auth = "null";
  std::string mount_type = R"("")";
  int lease_duration = 0;
};

Reply EnvelopeReply(int status, const Envelope& envelope);

// An empty `error` gives an empty list.
Reply ErrorReply(int status, std::string_view error = "");

// Escapes as Go does, so & arrives as \u0026.
std::string JsonString(std::string_view text);
std::string JsonObject(const Data& data);

std::string Rfc3339(Time time);
std::string HttpDate(Time time);
std::string RandomHex(size_t digits);

}  // namespace mock_vault
