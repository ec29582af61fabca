#pragma once

#include <string>

namespace test_support {

// A loopback port that the kernel hands to nobody else while this object lives. It refuses
// connections until its socket listens, or a server binds it with SO_REUSEADDR, as Vault does.
class ReservedPort {
 public:
  ReservedPort();
  ~ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;

  int number() const { return number_; }
  int descriptor() const { return descriptor_; }

  // Such as "https://127.0.0.1:41234".
  std::string Url(const std::string& scheme, const std::string& host = "127.0.0.1") const {
    return scheme + "://" + HostAndPort(host);
  }
  std::string HostAndPort(const std::string& host = "127.0.0.1") const {
    return host + ":" + std::to_string(number_);
  }

 private:
  int descriptor_;
  int number_ = 0;
};

// Gives a port that was free a moment ago. Whoever binds it must be ready to try another.
inline int FreeLoopbackPort() { return ReservedPort().number(); }

}  // namespace test_support
