#include "compare/tag.h"

#include "base/fingerprint.h"
#include "base/text.h"
#include "secret/meaning.h"

namespace env_vault {
namespace {

// From the top: a zero, 3 bits of format, 8 of version and 20 of digest. Any change in what goes
// into the digest needs a new format, or ranks with two releases of the plugin would differ.
constexpr uint32_t kFormat = 4;
constexpr int kFormatShift = 28;
constexpr int kDigestBits = 20;

// The 256 versions. Below kLarge, it is the version itself.
constexpr uint32_t kNoSecret = 0;
constexpr uint32_t kLarge = 100;    // Plus the last two digits.
constexpr uint32_t kSeveral = 200;  // Plus what fits of the sum of the layers' versions.
constexpr uint32_t kVersions = 256;

uint32_t VersionOf(const std::vector<SecretPath>& layers) {
  if (layers.empty()) return kNoSecret;
  uint64_t sum = 0;
  for (const SecretPath& layer : layers) sum += layer.version;
  if (layers.size() > 1 || sum == 0)
    return static_cast<uint32_t>(kSeveral + sum % (kVersions - kSeveral));
  return static_cast<uint32_t>(sum < kLarge ? sum : kLarge + sum % 100);
}

// Gives nothing for a value that is as good as unset.
std::optional<std::string> ComparedMeaning(const Parameter& parameter, const std::string& value) {
  if (parameter.reader == Reader::kNcclInteger) {
    const std::optional<int64_t> number = MeaningOfInteger(parameter, value.c_str(), false);
    return number ? std::optional(Concat(*number)) : std::nullopt;
  }
  // A group such as allreduce:tree is for one collective, which these ranks may never run together.
  const std::string for_all = value.substr(0, value.find(';'));
  if (for_all.empty() || Contains(for_all, ":")) return std::nullopt;
  return MeaningOfChoices(for_all, parameter.value_rule == "protocols" ? kProtocols : kAlgorithms);
}

uint32_t DigestOf(Environment values) {
  for (const auto& [older, newer] : kOlderNames) {
    const auto entry = values.extract(std::string(older));
    if (entry && LeavesItToOlderName(FindVariable(values, newer)))
      values[std::string(newer)] = entry.mapped();
  }
  std::string all;
  for (const auto& [name, value] : values) {
    if (const std::optional<std::string> meaning = ComparedMeaning(*FindParameter(name), value))
      all += Concat(name, "=", *meaning, "\n");
  }
  return static_cast<uint32_t>(std::stoul(Fingerprint(all).substr(0, kDigestBits / 4), {}, 16));
}

}  // namespace

Tag Tag::Of(const Environment& values, const std::vector<SecretPath>& layers) {
  return {DigestOf(values), VersionOf(layers)};
}

std::optional<Tag> Tag::Decode(int32_t number) {
  const auto bits = static_cast<uint32_t>(number);
  if (bits >> kFormatShift != kFormat) return std::nullopt;
  return Tag{bits % (1U << kDigestBits), (bits >> kDigestBits) % kVersions};
}

int32_t Tag::Encode() const {
  return static_cast<int32_t>(kFormat << kFormatShift | version << kDigestBits | digest);
}

std::string Tag::DescribeVersion() const {
  if (version == kNoSecret) return "not read the secret";
  if (version < kLarge) return Concat("version ", version, " of the secret");
  if (version < kSeveral)
    return "a version of the secret that ends in " + Concat(version).substr(1);
  return "other layers, or other versions of them";
}

}  // namespace env_vault
