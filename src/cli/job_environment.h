#pragma once

#include <string>
#include <vector>

#include "settings/environment.h"

namespace env_vault {

// The environment as the plugin would see it in a job started from here: ours, plus what NCCL
// adds from nccl.conf. The process's own environment stays as it is.
class JobEnvironment {
 public:
  JobEnvironment();
  JobEnvironment(const JobEnvironment&) = delete;
  JobEnvironment& operator=(const JobEnvironment&) = delete;

  // Views that were taken before no longer hold.
  void Unset(std::string_view name);

  Environment view() const;

 private:
  void AddConfFile(const std::string& path);

  std::vector<std::string> assignments_;
};

// NCCL cuts each name and value in nccl.conf to this.
inline constexpr size_t kMaxConfBytes = 1023;

// The NULL-terminated array that exec and Environment take. It points into `strings`.
template <typename String>
std::vector<char*> PointersTo(const std::vector<String>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const String& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace env_vault
