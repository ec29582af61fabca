#include "plugin/environ_export.h"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <string>

#include "base/text.h"

namespace env_vault {
namespace {

struct Exported {
  std::string assignment;
  char* displaced = nullptr;  // The environment had this variable of that name before.
  bool is_removal = false;
};

// This is one published state of the environment. All are kept, since any may still be in use.
struct Generation {
  std::vector<Exported> exported;
  std::vector<char*> array;
  const Generation* previous = nullptr;
};

constinit const Generation* latest = nullptr;

// Copies `environ`, without its last null.
std::unique_ptr<Generation> NextGeneration() {
  auto next = std::make_unique<Generation>();
  for (char** old = environ; old != nullptr && *old != nullptr; ++old) next->array.push_back(*old);
  return next;
}

void Publish(std::unique_ptr<Generation> next) {
  next->array.push_back(nullptr);
  next->previous = latest;
  __atomic_store_n(&environ, next->array.data(), __ATOMIC_RELEASE);
  latest = next.release();
}

}  // namespace

void ExportToEnviron(const std::vector<const Answer*>& answers) {
  if (answers.empty()) return;
  std::unique_ptr<Generation> next = NextGeneration();
  std::vector<char*>& array = next->array;
  next->exported.reserve(answers.size());  // The array points into these strings.
  for (const Answer* answer : answers) {
    const std::string prefix = Concat(answer->name, "=");
    const auto same_name = [&](std::string_view old) { return old.starts_with(prefix); };
    const auto old = std::find_if(array.begin(), array.end(), same_name);
    next->exported.push_back({Concat(prefix, answer->value.value_or("")),
                              old == array.end() ? nullptr : *old, !answer->value});
    std::erase_if(array, same_name);
    if (answer->value) array.push_back(next->exported.back().assignment.data());
  }
  Publish(std::move(next));
}

void WithdrawExports() {
  if (latest == nullptr || latest->exported.empty()) return;
  std::unique_ptr<Generation> next = NextGeneration();
  // They are found by address, so that a variable that the host has set since then stays.
  for (const Exported& entry : latest->exported) {
    std::replace(next->array.begin(), next->array.end(), const_cast<char*>(entry.assignment.data()),
                 entry.displaced);
    const auto is_set = [&](const char* now) {
      return now != nullptr && std::string_view(now).starts_with(entry.assignment);
    };
    if (entry.is_removal && std::ranges::none_of(next->array, is_set))
      next->array.push_back(entry.displaced);
  }
  std::erase(next->array, nullptr);
  Publish(std::move(next));
}

}  // namespace env_vault
