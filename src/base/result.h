#pragma once

#include <new>
#include <string>
#include <utility>
#include <variant>

namespace env_vault {

enum class ErrorKind {
  kSettings,      // A setting cannot be understood, or does not fit the mount.
  kCredential,    // The token or credential cannot be had.
  kConnection,    // The server cannot be trusted or spoken to, and trying again will not help.
  kUnavailable,   // Vault is unreachable, sealed or overloaded. Only this kind is retried.
  kUndecided,     // A guess of the mount was refused, and Vault was then unavailable to say more.
  kLoginLost,     // A login that can spend its credential got no reply, and must not be repeated.
  kLoginRefused,  // Vault refused the login.
  kRefused,       // Vault, the user or a check said no.
  kNotFound,      // There is no such secret or version.
  kBadReply,      // The reply is not one that Vault gives.
  kPayload,       // The secret breaks a payload rule.
  kSystem,        // The process is out of a resource.
};

inline bool IsOutage(ErrorKind kind) {
  return kind == ErrorKind::kUnavailable || kind == ErrorKind::kUndecided ||
         kind == ErrorKind::kLoginLost;
}

// Like a lack of memory, it is thrown, so that no caller takes it for a file that is missing.
struct OutOfDescriptors : std::exception {
  const char* what() const noexcept override {
    return "this process cannot open a file or socket (Too many open files); raise `ulimit -n`";
  }
};

// Allocates nothing, and quotes nothing.
inline const char* DescribeException(const std::exception& exception) {
  if (dynamic_cast<const OutOfDescriptors*>(&exception) != nullptr)
    return OutOfDescriptors().what();
  return dynamic_cast<const std::bad_alloc*>(&exception) != nullptr
             ? "out of memory"
             : "internal error; please report it";
}

// `message` is one line that says what went wrong and what to do. It never holds a token, a
// credential or a value, and outside text in it has been through Printable or Quoted.
struct [[nodiscard]] Error {
  ErrorKind kind;
  std::string message;
};

inline Error BadSetting(std::string problem) { return {ErrorKind::kSettings, std::move(problem)}; }

// A value, or the reason that there is none.
template <typename T, typename E = Error>
class [[nodiscard]] Result {
 public:
  // Implicit, so that a function can `return value;` or `return error;`.
  Result(T value) : state_(std::move(value)) {}  // NOLINT(google-explicit-constructor)
  Result(E error) : state_(std::move(error)) {}  // NOLINT(google-explicit-constructor)

  bool ok() const { return state_.index() == 0; }
  const E& error() const { return std::get<1>(state_); }

  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

 private:
  std::variant<T, E> state_;
};

using Status = Result<std::monostate>;

inline Status Ok() { return std::monostate(); }

}  // namespace env_vault

// Leaves the calling function with the error of a Result, if it has one.
#define RETURN_IF_ERROR(result) \
  if (const auto& checked = (result); !checked.ok()) return checked.error()
