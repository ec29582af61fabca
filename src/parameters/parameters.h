#pragma once

#include <span>
#include <string_view>

namespace env_vault {

// Says who reads a name, and how.
enum class Reader {
  kUnknown,
  kNcclText,     // NCCL asks the plugin.
  kNcclInteger,  // NCCL asks the plugin, and gives the value to strtoll.
  kNcclEarly,    // NCCL fixes it before it loads the plugin.
  kThisPlugin,   // It is a setting, which the plugin reads before the secret.
  kOtherPlugin,  // Code that NCCL loads later reads it with getenv.
  kProcess,      // Something reads it with getenv before NCCL starts.
};

inline bool AsksThePlugin(Reader reader) {
  return reader == Reader::kNcclText || reader == Reader::kNcclInteger;
}

struct Parameter {
  std::string_view name;
  Reader reader;
};

// Gives the rows of nccl-parameters.tsv, in the order of their names.
std::span<const Parameter> Parameters();

Reader ReaderOf(std::string_view name);

}  // namespace env_vault
