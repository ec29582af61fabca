#include "host/library.h"

#include <dlfcn.h>

#include "base/signals.h"

namespace env_vault {

Library LibraryOf(void* handle) {
  const bool is_rccl =
      dlsym(handle, "ncclAllToAllv") != nullptr || dlsym(handle, "rcclGetAlgoName") != nullptr;
  dlerror();  // The host's next check must not find a failure of ours.
  return is_rccl ? Library::kRccl : Library::kNccl;
}

Library LibraryAt(const void* code) {
  const SignalsHeld while_the_loader_allocates;
  Dl_info place{};
  void* handle =
      dladdr(code, &place) == 0 ? nullptr : dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  // There is no handle if the code is linked into the program itself.
  const Library library = LibraryOf(handle == nullptr ? RTLD_DEFAULT : handle);
  if (handle != nullptr) dlclose(handle);
  return library;
}

}  // namespace env_vault
