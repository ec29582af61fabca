#pragma once

#include <string>
#include <vector>

#include "job/library.h"
#include "secret/payload.h"
#include "tools/edit/lint/finding.h"
#include "tools/edit/lint/library_names.h"
#include "tools/edit/lint/pairs.h"

namespace env_vault {

// What is known of the library that the entries are for.
struct Audience {
  static Audience Of(const JobLibrary& library) {
    return {library, ParameterNamesIn(library.path)};
  }

  JobLibrary library;
  NameSet names;  // The library's own, which may be newer or older than our table.
};

// Finds what a template has left in place of a value.
Problem UnfilledTemplate(std::string_view entry_name, std::string_view value);

// Looks over the names, values and conditions of one secret, with no regard to any node or to how a
// name is delivered. The arguments must outlive it.
class Linter {
 public:
  Linter(const Payload& payload, const Audience& audience);

  // `entry` is one of the payload's.
  std::vector<Finding> Examine(const Entry& entry) const;

  // For a variable of one job, which may be any program's.
  std::vector<Finding> ExamineVariable(const Entry& variable) const;

  const std::vector<BadPair>& bad_pairs() const { return bad_pairs_; }

 private:
  std::string_view NameMeantBy(std::string_view name) const;
  Problem UnknownName(std::string_view name) const;
  Problem MissingFromLibrary(std::string_view entry_name) const;
  Problem UnknownLock(const Entry& entry) const;
  Problem BadValue(const Entry& entry) const;

  const Audience& audience_;
  bool is_rccl_;
  std::vector<std::string_view> real_names_;
  std::vector<std::string_view> others_names_;  // The table's names that are not NCCL's or RCCL's.
  std::vector<BadPair> bad_pairs_;
};

}  // namespace env_vault
