#pragma once

#include <cstdint>
#include <string>

#include "settings/facts.h"

namespace env_vault {

// A command that is given no --nccl cannot know which library the job will use.
enum class Library { kUnknown, kNccl, kRccl };

// The NCCL or RCCL of a job.
struct JobLibrary {
  Library kind = Library::kUnknown;
  int64_t version = 0;  // ncclGetVersion's code, as 23203.
  std::string path;

  std::string VersionText() const;
  Facts AsFacts() const;
  std::string Describe() const;  // "NCCL 2.32.3"
};

// Tells them apart by what they export, since either may be installed under any file name.
Library LibraryOf(void* handle);

// Gives the library that holds this code.
Library LibraryAt(const void* code);

// Has the library that holds `code` read NCCL_DEBUG and its kin again. Gives false if it cannot.
bool RestartLogOfLibraryAt(const void* code);

struct AddressRange {
  bool Holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - start < end - start;
  }

  uintptr_t start = 0;
  uintptr_t end = 0;
};

// Gives where the library or program that holds `code` is loaded. That is nowhere for null.
AddressRange AddressesOfLibraryAt(const void* code);

}  // namespace env_vault
