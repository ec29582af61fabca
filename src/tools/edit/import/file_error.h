#pragma once

#include <string>
#include <variant>

#include "base/result.h"
#include "base/text.h"

namespace env_vault {

// Why a settings file was rejected.
struct [[nodiscard]] FileError {
  std::string problem;
  size_t line = 0;  // 0 for the file as a whole.
  bool needs_shell = false;
  bool problem_names_line = false;
  bool is_wrapped_tail = false;

  Error AsError() const {
    return {ErrorKind::kPayload,
            line == 0 || problem_names_line ? problem : Concat("line ", line, ": ", problem)};
  }
};

template <typename T>
using FileResult = Result<T, FileError>;
using FileStatus = FileResult<std::monostate>;

inline FileStatus FileOk() { return std::monostate(); }

}  // namespace env_vault
