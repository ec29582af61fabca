#include "mock-vault/token_store.h"

#include <algorithm>

namespace mock_vault {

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

void TokenStore::Add(const std::string& id, const TokenOptions& options, Time now) {
  tokens_[id] = {options, now};
}

void TokenStore::Revoke(const std::string& id) { tokens_.erase(id); }

Token* TokenStore::Find(const std::string& id, Time now) {
  const auto found = tokens_.find(id);
  if (found == tokens_.end()) return nullptr;
  Token& token = found->second;
  const bool expired = token.options.ttl.count() > 0 && now >= token.created + token.options.ttl;
  const bool used_up = token.options.uses > 0 && token.spent_uses >= token.options.uses;
  return expired || used_up ? nullptr : &token;
}

}  // namespace mock_vault
