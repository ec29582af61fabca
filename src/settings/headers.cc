#include "settings/headers.h"

#include <map>

#include "base/json.h"
#include "base/text.h"

namespace env_vault {

Result<std::vector<Header>> ParseHeaders(std::string_view text) {
  constexpr std::string_view kNameCharacters =
      "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
  const Result<Json> object = ParseJson(text);
  if (!object.ok() || object->type != Json::Type::kObject) {
    return BadSetting(R"(is not a JSON object such as {"Name": "value"})");
  }
  std::vector<Header> headers;
  std::map<std::string_view, size_t> places;
  for (const Json& member : object->children) {
    const std::string name = ToLower(member.name);
    if (name.empty() || name.find_first_not_of(kNameCharacters) != std::string::npos) {
      return BadSetting("has a name that HTTP does not allow");
    }
    if (name.starts_with("x-vault-")) return BadSetting("has a name that starts with X-Vault-");
    if (member.type != Json::Type::kString || HasControlCharacter(member.text.view())) {
      return BadSetting("has a value that is not a string of one line");
    }
    // Such headers frame the request, and the vault command does not send them either.
    if (name == "host" || name == "content-length" || name == "transfer-encoding") continue;
    const auto [place, is_new] = places.emplace(member.name, headers.size());
    if (is_new) headers.push_back({member.name});
    headers[place->second].value = WipedText(Trim(member.text.view()));
  }
  return headers;
}

}  // namespace env_vault
