#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "table/table.h"

namespace env_vault {

// Makes entries visible to plain getenv.
//
// setenv may free the array that another thread is reading in getenv. So this builds a new array,
// publishes it with one store, and never frees that or the old one. It is still a race with a
// thread that writes the environment at the same moment, and one of the two writes is lost.
class EnvironExport {
 public:
  // Does all that can fail. The entries replace variables of the same name.
  explicit EnvironExport(const std::vector<Table::Item>& entries);

  void Publish() noexcept;

  // Whether `text` is part of what the last Publish put in the environment. The next one takes
  // that out again, so that a fresh load is not mixed with an old one.
  static bool WasExported(const char* text);

 private:
  std::unique_ptr<char[]> text_;
  size_t text_size_ = 0;
  std::unique_ptr<char*[]> array_;  // Null if the environment needs no change.
};

}  // namespace env_vault
