#include "http/ip_address.h"

#include <arpa/inet.h>

#include <string>

#include "base/text.h"

namespace env_vault {

std::optional<IpAddress> IpAddress::Parse(std::string_view text) {
  const std::string bare(Trim(text, "[]"));
  const bool is_v6 = Contains(bare, ":");
  IpAddress address;
  address.bits_ = is_v6 ? 128 : 32;
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, bare.c_str(), address.bytes_.data()) != 1) {
    return std::nullopt;
  }
  return address;
}

bool IpAddress::IsIn(std::string_view network) const {
  const size_t slash = network.find('/');
  const std::optional<IpAddress> first = Parse(network.substr(0, slash));
  const std::optional<int64_t> prefix =
      slash == std::string_view::npos ? bits_ : ParseDecimal(network.substr(slash + 1));
  if (!first || first->bits_ != bits_ || !prefix || *prefix > bits_) return false;
  for (int64_t bit = 0; bit < *prefix; ++bit) {
    if (((bytes_[bit / 8] ^ first->bytes_[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

}  // namespace env_vault
