#include "mock-vault/messages.h"

#include <cstdio>
#include <ctime>
#include <iomanip>
#include <random>
#include <sstream>

namespace mock_vault {
namespace {

std::string FormatUtc(Time time, const char* format) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::ostringstream text;
  text << std::put_time(&fields, format);
  return text.str();
}

std::string UnicodeEscape(unsigned code_point) {
  char text[16];
  snprintf(text, sizeof text, "\\u%04x", code_point);
  return text;
}

}  // namespace

Reply EnvelopeReply(int status, const Envelope& envelope) {
  std::ostringstream body;
  body << R"({"request_id":")" << RandomHex(8) << '-' << RandomHex(4) << '-' << RandomHex(4) << '-'
       << RandomHex(4) << '-' << RandomHex(12)
       << R"(","lease_id":"","renewable":false,"lease_duration":)" << envelope.lease_duration
       << R"(,"data":)" << envelope.data << R"(,"wrap_info":null,"warnings":)" << envelope.warnings
       << R"(,"auth":)" << envelope.auth << R"(,"mount_type":)" << envelope.mount_type << '}';
  if (status == 200) body << '\n';  // Vault ends a 404 of this shape without one.
  return {status, body.str()};
}

Reply ErrorReply(int status, std::string_view error) {
  return {status, R"({"errors":[)" + (error.empty() ? "" : JsonString(error)) + "]}\n"};
}

// By hand, because no C++ library makes Go's choice of escapes.
std::string JsonString(std::string_view text) {
  constexpr std::string_view kShortEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kShortEscapes = "\"\\bfnrt";
  std::string json = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (const size_t index = kShortEscaped.find(text[i]); index != std::string_view::npos) {
      json += {'\\', kShortEscapes[index]};
    } else if (byte < ' ' || byte == '<' || byte == '>' || byte == '&') {
      json += UnicodeEscape(byte);
    } else if (const auto next = text.substr(i, 3); next == "\u2028" || next == "\u2029") {
      json += UnicodeEscape(next == "\u2028" ? 0x2028 : 0x2029);
      i += 2;
    } else {
      json += text[i];
    }
  }
  return json + '"';
}

std::string JsonObject(const Data& data) {
  std::string json = "{";
  for (const auto& [name, value] : data) {
    if (json.size() > 1) json += ',';
    json.append(JsonString(name)).append(":").append(JsonString(value));
  }
  return json + '}';
}

std::string Rfc3339(Time time) {
  const std::chrono::nanoseconds part = time - std::chrono::floor<std::chrono::seconds>(time);
  char digits[32];
  snprintf(digits, sizeof digits, ".%09lld", static_cast<long long>(part.count()));
  std::string fraction = digits;
  fraction.erase(fraction.find_last_not_of(".0") + 1);  // Go drops trailing zeros.
  return FormatUtc(time, "%Y-%m-%dT%H:%M:%S") + fraction + "Z";
}

std::string HttpDate(Time time) { return FormatUtc(time, "%a, %d %b %Y %H:%M:%S GMT"); }

std::string RandomHex(size_t digits) {
  std::random_device random;
  std::string text(digits, '0');
  for (char& digit : text) digit = "0123456789abcdef"[random() % 16];
  return text;
}

}  // namespace mock_vault
