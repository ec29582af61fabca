#include "plugin/environ_export.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace env_vault {
namespace {

// Guarded by LifeCycleLock.
constinit std::string_view last_exported;

template <typename T>
T* LeakOnPurpose(std::unique_ptr<T[]>& memory) {
#ifdef __SANITIZE_ADDRESS__
  __lsan_ignore_object(memory.get());
#endif
  return memory.release();
}

}  // namespace

EnvironExport::EnvironExport(const std::vector<Table::Item>& entries) {
  if (entries.empty() && last_exported.empty()) return;
  for (const Table::Item& entry : entries) text_size_ += entry.name.size() + entry.value.size() + 2;
  text_ = std::make_unique<char[]>(text_size_);

  std::vector<char*> assignments;
  for (char** old = environ; old != nullptr && *old != nullptr; ++old) {
    const std::string_view name(*old, strcspn(*old, "="));
    const auto replaces = [name](const Table::Item& entry) { return entry.name == name; };
    if (!WasExported(*old) && std::none_of(entries.begin(), entries.end(), replaces)) {
      assignments.push_back(*old);
    }
  }
  char* next = text_.get();
  for (const Table::Item& entry : entries) {
    assignments.push_back(next);
    next = std::copy(entry.name.begin(), entry.name.end(), next);
    *next++ = '=';
    next = std::copy(entry.value.begin(), entry.value.end(), next) + 1;
  }
  array_ = std::make_unique<char*[]>(assignments.size() + 1);
  std::copy(assignments.begin(), assignments.end(), array_.get());
}

void EnvironExport::Publish() noexcept {
  if (!array_) return;
  last_exported = {LeakOnPurpose(text_), text_size_};
  __atomic_store_n(&environ, LeakOnPurpose(array_), __ATOMIC_RELEASE);
}

bool EnvironExport::WasExported(const char* text) {
  return std::less_equal<>()(last_exported.data(), text) &&
         std::less<>()(text, last_exported.data() + last_exported.size());
}

}  // namespace env_vault
