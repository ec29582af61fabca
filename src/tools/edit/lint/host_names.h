#pragma once

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

namespace env_vault {

// A glob, as it matches the characters that a host's name may have.
class HostGlob {
 public:
  explicit HostGlob(std::string_view pattern);

  // Gives up to `most` names that both match, and none only if there is none.
  std::vector<std::string> NamesInCommon(const HostGlob& other, size_t most) const;

  size_t size() const { return parts_.size(); }

 private:
  class Search;

  // A star, or one character.
  struct Part {
    bool is_star;
    std::bitset<64> characters;
  };

  std::vector<Part> parts_;
};

}  // namespace env_vault
