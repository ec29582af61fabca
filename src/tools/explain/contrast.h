#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/explain/judged_job.h"

namespace env_vault {

// What differs between two jobs. It points into their archive.
struct Contrast {
  static Contrast Between(const JudgedJob& first, const JudgedJob& second);

  // One of the values that a job's ranks had.
  struct Value {
    std::string text;              // Printable.
    const Given* given = nullptr;  // If it is a setting's, and that was set.
  };
  struct Row {
    std::string name;  // A setting's, or a word such as library.
    bool is_setting;
    std::array<std::vector<Value>, 2> values;
  };

  std::string AsText() const;
  Json AsJson() const;

  std::array<std::string, 2> jobs;
  std::vector<Row> rows;
  std::vector<std::string_view> uncompared;
};

}  // namespace env_vault
