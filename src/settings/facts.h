#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace env_vault {

// Something about a node that an entry may depend on. The strongest comes first.
enum class Fact { kHost, kTag, kNccl, kRccl, kGpu, kProduct, kArch };
inline constexpr std::string_view kFactNames[] = {"host", "tag",     "nccl", "rccl",
                                                  "gpu",  "product", "arch"};

inline std::string_view NameOf(Fact fact) { return kFactNames[static_cast<size_t>(fact)]; }
inline bool IsVersion(Fact fact) { return fact == Fact::kNccl || fact == Fact::kRccl; }
std::optional<Fact> FindFact(std::string_view name);

// Only a tag has several values. A fact with none is not known.
using Facts = std::map<Fact, std::vector<std::string>>;

// Reads NCCL_ENV_VAULT_FACTS.
Result<Facts> ParseFacts(std::string_view text);

// Adds the tags of `more`, and those of its other facts that `facts` lack.
void AddFacts(const Facts& more, Facts& facts);

// Gives one line, such as "host:gpu017, tag:roce, no gpu".
std::string DescribeFacts(const Facts& facts);

// Reads one to three numbers with dots between them. Any other text gives none.
std::vector<int64_t> ParseVersion(std::string_view text);

}  // namespace env_vault
