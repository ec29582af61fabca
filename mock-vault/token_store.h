#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "mock-vault/messages.h"

namespace mock_vault {

struct TokenOptions {
  std::vector<std::string> readable;  // API paths, such as "secret/data/nccl". May end in *.
  int uses = 0;                       // 0 is no limit.
  std::chrono::seconds ttl{0};        // 0 is no limit.
  bool may_write = false;             // Whether it may create and update what it may read.
};

struct Token {
  // Only a kCreated token lacks the default policy, and so may not revoke itself.
  enum Origin { kCreated, kRoot, kServiceLogin, kBatchLogin };

  TokenOptions options;
  Time created;
  Origin origin = kCreated;
  int spent_uses = 0;

  bool IsLive(Time now) const;
  bool MayRead(const std::string& path) const;
  bool MayReadUnder(const std::string& mount) const;
};

// Not thread-safe.
class TokenStore {
 public:
  void Add(const std::string& id, const TokenOptions& options, Time now,
           Token::Origin origin = Token::kCreated);
  void Revoke(const std::string& id);

  // Null if the token is unknown, revoked, expired or used up.
  Token* Find(const std::string& id, Time now);

  size_t CountLive(Token::Origin origin, Time now) const;

 private:
  std::map<std::string, Token> tokens_;
};

}  // namespace mock_vault
