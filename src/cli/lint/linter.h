#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/lint/finding.h"
#include "cli/probe/library_names.h"
#include "cli/probe/nccl_probe.h"
#include "snapshot/payload.h"

namespace env_vault {

// This is what is known of the library that the entries are for.
struct Audience {
  static Audience Of(const HostLibrary& library) {
    return {library, ParameterNamesIn(library.path)};
  }

  HostLibrary library;
  NameSet names;  // It may be newer or older than our table.
};

// Looks over the names, values and conditions of one secret, with no regard to any node or to how a
// name is delivered. The arguments must outlive it.
class Linter {
 public:
  Linter(const Payload& payload, const Audience& audience);

  // `entry` is one of the payload's.
  std::vector<Finding> Examine(const Entry& entry) const;

 private:
  Problem UnknownName(std::string_view name) const;
  Problem MissingFromLibrary(std::string_view entry_name) const;
  Problem UnknownLock(const Entry& entry) const;
  Problem BadValue(const Entry& entry) const;

  const Payload& payload_;
  const Audience& audience_;
  bool is_rccl_;
  std::vector<std::string_view> real_names_;
  std::map<std::string, Finding> ties_;
};

}  // namespace env_vault
