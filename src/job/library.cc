#include "job/library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>

#include "base/signals.h"
#include "base/text.h"

namespace env_vault {
namespace {

template <typename Task>
auto WithHandleAt(const void* code, const Task& task) {
  Dl_info place{};
  void* handle =
      dladdr(code, &place) == 0 ? nullptr : dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  // There is no handle if the code is linked into the program itself.
  const auto result = task(handle == nullptr ? RTLD_DEFAULT : handle);
  if (handle != nullptr) dlclose(handle);
  return result;
}

}  // namespace

std::string JobLibrary::VersionText() const {
  const int64_t major = version < 10000 ? 1000 : 10000;  // The code grew a digit with 2.9.
  return Concat(version / major, ".", version % major / 100, ".", version % 100);
}

Facts JobLibrary::AsFacts() const {
  if (kind == Library::kUnknown) return {};
  return {{kind == Library::kRccl ? Fact::kRccl : Fact::kNccl, {VersionText()}}};
}

std::string JobLibrary::Describe() const {
  return (kind == Library::kRccl ? "RCCL " : "NCCL ") + VersionText();
}

Library LibraryOf(void* handle) {
  const bool is_rccl =
      dlsym(handle, "ncclAllToAllv") != nullptr || dlsym(handle, "rcclGetAlgoName") != nullptr;
  dlerror();  // The host's next check must not find a failure of ours.
  return is_rccl ? Library::kRccl : Library::kNccl;
}

Library LibraryAt(const void* code) {
  const SignalsHeld while_the_loader_allocates;
  return WithHandleAt(code, LibraryOf);
}

bool RestartLogOfLibraryAt(const void* code) {
  return WithHandleAt(code, [](void* handle) {
    const auto restart = reinterpret_cast<void (*)()>(dlsym(handle, "ncclResetDebugInitInternal"));
    dlerror();
    if (restart != nullptr) restart();
    return restart != nullptr;
  });
}

AddressRange AddressesOfLibraryAt(const void* code) {
  struct Search {
    const void* code;
    AddressRange found;
  } search{code};
  const auto look = [](dl_phdr_info* library, size_t /*size*/, void* data) {
    AddressRange range{UINTPTR_MAX, 0};
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      range = {std::min(range.start, start), std::max(range.end, start + segment.p_memsz)};
    }
    auto& [sought, found] = *static_cast<Search*>(data);
    if (range.Holds(sought)) found = range;
    return found.Holds(sought) ? 1 : 0;
  };
  dl_iterate_phdr(look, &search);
  return search.found;
}

}  // namespace env_vault
