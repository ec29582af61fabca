#include "plugin/environ_export.h"

#include <unistd.h>

#include <map>
#include <memory>
#include <string>

#include "base/text.h"

namespace env_vault {
namespace {

struct Exported {
  std::string assignment;
  char* displaced = nullptr;  // The earlier variable of that name.
  bool is_removal = false;
};

// One published state of the environment. All are kept, since any may still be in use.
struct Generation {
  std::vector<Exported> exported;
  std::vector<char*> array;
  const Generation* previous = nullptr;
};

constinit const Generation* latest = nullptr;
constinit const Generation* last_export = nullptr;  // Until it is withdrawn.

std::string_view NameIn(std::string_view assignment) {
  return assignment.substr(0, assignment.find('='));
}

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

void ExportToEnviron(const std::vector<const Answer*>& answers, const Environment& dropped) {
  if (answers.empty() && dropped.empty()) return;
  std::unique_ptr<Generation> next = NextGeneration();
  std::vector<char*>& array = next->array;
  std::erase_if(array, [&](std::string_view old) {
    const std::optional<std::string_view> value = FindVariable(dropped, NameIn(old));
    return value && old == Concat(NameIn(old), "=", *value);
  });
  std::map<std::string_view, char*> displaced;
  for (const Answer* answer : answers) displaced[answer->name] = nullptr;
  std::erase_if(array, [&](char* old) {
    const auto found = displaced.find(NameIn(old));
    if (found != displaced.end() && found->second == nullptr) found->second = old;
    return found != displaced.end();
  });
  next->exported.reserve(answers.size());  // The array points into these strings.
  for (const Answer* answer : answers) {
    next->exported.push_back({Concat(answer->name, "=", answer->value.value_or("")),
                              displaced[answer->name], !answer->value});
    if (answer->value) array.push_back(next->exported.back().assignment.data());
  }
  Publish(std::move(next));
  if (!answers.empty()) last_export = latest;
}

void WithdrawExports() {
  if (last_export == nullptr) return;
  std::unique_ptr<Generation> next = NextGeneration();
  std::multimap<std::string_view, size_t> places;
  for (size_t at = 0; at < next->array.size(); ++at) places.emplace(NameIn(next->array[at]), at);
  for (const Exported& entry : last_export->exported) {
    const auto [first, end] = places.equal_range(NameIn(entry.assignment));
    if (entry.is_removal && first == end) next->array.push_back(entry.displaced);
    // Ours is known by its address, so that a variable that the host has set since then stays.
    for (auto place = first; place != end; ++place) {
      char*& now = next->array[place->second];
      if (now == entry.assignment.data()) now = entry.displaced;
    }
  }
  std::erase(next->array, nullptr);
  Publish(std::move(next));
  last_export = nullptr;
}

}  // namespace env_vault
