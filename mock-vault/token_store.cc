#include "mock-vault/token_store.h"

#include <algorithm>

namespace mock_vault {

bool Token::IsLive(Time now) const {
  const bool expired = options.ttl.count() > 0 && now >= created + options.ttl;
  const bool used_up = options.uses > 0 && spent_uses >= options.uses;
  return !expired && !used_up;
}

bool Token::MayRead(const std::string& path) const {
  return std::any_of(options.readable.begin(), options.readable.end(), [&](std::string_view rule) {
    return rule.ends_with('*') ? path.starts_with(rule.substr(0, rule.size() - 1)) : path == rule;
  });
}

bool Token::MayReadUnder(const std::string& mount) const {
  return MayRead(mount) ||
         std::any_of(options.readable.begin(), options.readable.end(),
                     [&](std::string_view rule) { return rule.starts_with(mount); });
}

void TokenStore::Add(const std::string& id, const TokenOptions& options, Time now,
                     Token::Origin origin) {
  tokens_[id] = {options, now, origin};
}

void TokenStore::Revoke(const std::string& id) { tokens_.erase(id); }

Token* TokenStore::Find(const std::string& id, Time now) {
  const auto found = tokens_.find(id);
  return found != tokens_.end() && found->second.IsLive(now) ? &found->second : nullptr;
}

size_t TokenStore::CountLive(Token::Origin origin, Time now) const {
  return std::count_if(tokens_.begin(), tokens_.end(), [&](const auto& entry) {
    return entry.second.origin == origin && entry.second.IsLive(now);
  });
}

}  // namespace mock_vault
