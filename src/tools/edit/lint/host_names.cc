#include "tools/edit/lint/host_names.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"

namespace env_vault {
namespace {

constexpr std::string_view kHostCharacters = "0123456789abcdefghijklmnopqrstuvwxyz-_";

// Gives the length of the part at the start of `glob`.
size_t LengthOfPart(std::string_view glob) {
  if (glob.starts_with('\\')) return std::min<size_t>(2, glob.size());
  if (!glob.starts_with('[')) return 1;
  size_t at = glob.starts_with("[!") || glob.starts_with("[^") ? 2 : 1;
  for (const size_t first = at; at < glob.size(); ++at) {
    if (glob[at] == ']' && at > first) return at + 1;
    if (glob.substr(at).starts_with("[:")) at = std::min(glob.find(":]", at), glob.size()) + 1;
  }
  return 1;
}

}  // namespace

HostGlob::HostGlob(std::string_view pattern) {
  const std::string lower = ToLower(pattern);
  for (std::string_view rest = lower; !rest.empty();) {
    const std::string text(rest.substr(0, LengthOfPart(rest)));
    rest.remove_prefix(text.size());
    Part& part = parts_.emplace_back(Part{text == "*"});
    for (size_t at = 0; at < kHostCharacters.size(); ++at) {
      const char name[] = {kHostCharacters[at], '\0'};
      part.characters[at] = text.size() == 1 && text != "*" && text != "?"
                                ? text == name
                                : fnmatch(text.c_str(), name, 0) == 0;
    }
  }
}

// Walks both globs at once. A place is how far it has come in each.
class HostGlob::Search {
 public:
  Search(const std::vector<Part>& one, const std::vector<Part>& other, size_t most)
      : one_(one),
        other_(other),
        most_(most),
        is_dead_end_((one.size() + 1) * (other.size() + 1)) {}

  std::vector<std::string> Run() && {
    Walk(0, 0);
    return std::move(names_);
  }

 private:
  // Says whether a name can be finished from this place.
  bool Walk(size_t in_one, size_t in_other) {
    const size_t place = in_one * (other_.size() + 1) + in_other;
    if (is_dead_end_[place] || names_.size() >= most_) return !is_dead_end_[place];
    const bool ends[] = {in_one == one_.size(), in_other == other_.size()};
    if (ends[0] && ends[1]) {
      names_.push_back(name_);
      return true;
    }
    const bool stars[] = {!ends[0] && one_[in_one].is_star, !ends[1] && other_[in_other].is_star};
    bool found = stars[0] && Walk(in_one + 1, in_other);
    found |= stars[1] && Walk(in_one, in_other + 1);
    const std::bitset<64> common =
        ends[0] || ends[1] ? 0 : one_[in_one].characters & other_[in_other].characters;
    // Where both have a star, one more character is enough to get past the names that are taken.
    const bool both = stars[0] && stars[1];
    for (size_t at = 0; common.any() && at < kHostCharacters.size(); ++at) {
      if (!common[at]) continue;
      name_ += kHostCharacters[at];
      const bool goes_on =
          Walk(in_one + (stars[0] && !both ? 0 : 1), in_other + (stars[1] ? 0 : 1));
      name_.pop_back();
      if (!goes_on) break;
      found = true;
    }
    is_dead_end_[place] = !found;
    return found;
  }

  const std::vector<Part>& one_;
  const std::vector<Part>& other_;
  size_t most_;
  std::vector<bool> is_dead_end_;
  std::string name_;
  std::vector<std::string> names_;
};

std::vector<std::string> HostGlob::NamesInCommon(const HostGlob& other, size_t most) const {
  return Search(parts_, other.parts_, most).Run();
}

}  // namespace env_vault
