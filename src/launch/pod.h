#pragma once

#include <string>
#include <string_view>

namespace env_vault {

// What its controller has noted on a pod.
struct Pod {
  // `fields` has its labels and annotations as the downward API writes them: KEY="VALUE" lines.
  static Pod From(std::string_view fields);

  std::string job;  // The name that the pods of its job share, or empty.
  bool is_one_of_several = false;
};

}  // namespace env_vault
