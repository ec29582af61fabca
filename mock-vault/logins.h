#pragma once

#include <string>
#include <vector>

#include "mock-vault/messages.h"
#include "mock-vault/token_store.h"

namespace mock_vault {

struct Role {
  std::string method;  // approle, jwt, kubernetes or cert.
  std::string mount;   // Empty is the method's name.
  std::string name;    // For approle, the role id.
  // The secret id or the JWT, compared as text. For cert, the client certificate's common name.
  std::string credential;
  std::vector<std::string> readable;  // As in TokenOptions.
  bool batch = false;
  int credential_uses = 0;  // Only for approle. 0 is no limit.
  bool may_write = false;
};

// The auth methods. Adding a role mounts its method. Not thread-safe.
class Logins {
 public:
  // Replaces the credential and rights of a role that exists; as in Vault, a lock-out stays.
  void Add(Role role);

  // Answers auth/MOUNT/login.
  Reply LogIn(const std::string& mount, const Request& request, TokenStore& tokens, Time now);

 private:
  struct Account {
    Role role;
    int spent_uses = 0;
    int failures = 0;
    Time last_failure;
  };
  struct Method {
    std::string type;
    std::map<std::string, Account> accounts;

    Account* Find(const std::string& name);
  };
  // An account, or else the refusal.
  struct Verdict {
    Account* account = nullptr;
    Reply refusal;
  };

  static Verdict CheckAppRole(Method& method, Data& fields, Time now);
  static Verdict CheckJwt(Method& method, Data& fields);
  static Verdict CheckKubernetes(Method& method, Data& fields);
  static Verdict CheckCertificate(Method& method, Data& fields, const Request& request);

  std::map<std::string, Method> mounts_;
};

}  // namespace mock_vault
