#pragma once

#include <map>
#include <string>
#include <string_view>

namespace env_vault {

// Who reads a name, and how.
enum class Reader {
  kUnknown,
  kNcclText,     // NCCL asks the plugin.
  kNcclInteger,  // The same, and gives the value to strtoll.
  kNcclEarly,    // NCCL fixes it before it loads the plugin.
  kOtherPlugin,  // Code that NCCL loads later reads it with getenv.
  kProcess,      // Something reads it with getenv before NCCL starts.
};

class KnownNames {
 public:
  // Starts from nccl-parameters.tsv.
  KnownNames();

  // Adds the parameter names among the strings of an NCCL or RCCL library.
  void AddNamesIn(const std::string& library_path);

  Reader ReaderOf(std::string_view name) const;
  std::string_view Nearest(std::string_view name) const;

  // Whether any name that NCCL or RCCL reads starts so.
  bool HasPrefix(std::string_view prefix) const;

 private:
  std::map<std::string, Reader, std::less<>> names_;
};

}  // namespace env_vault
