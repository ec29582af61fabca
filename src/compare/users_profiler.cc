#include "compare/users_profiler.h"

#include <dlfcn.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "job/env_plugin.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

// Gives the folders in which dlopen looks when the code at `address` calls it.
std::vector<std::string> SearchPathOf(const void* address) {
  Dl_info place{};
  void* library = nullptr;
  Dl_serinfo sizes{};
  if (dladdr1(address, &place, &library, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(library, RTLD_DI_SERINFOSIZE, &sizes) != 0)
    return {};
  std::vector<Dl_serinfo> room(sizes.dls_size / sizeof(sizes) + 1, sizes);
  std::vector<std::string> folders;
  if (dlinfo(library, RTLD_DI_SERINFO, room.data()) != 0) return folders;
  const Dl_serpath* paths = room[0].dls_serpath;
  for (unsigned at = 0; at < sizes.dls_cnt; ++at) folders.emplace_back(paths[at].dls_name);
  return folders;
}

// NCCL may have an RPATH or a RUNPATH, as in conda, which a dlopen from here would not search.
std::vector<std::string> OwnFoldersOf(const void* nccl) {
  std::vector<std::string> its = SearchPathOf(nccl);
  std::vector<std::string> ours = SearchPathOf(reinterpret_cast<void*>(SearchPathOf));
  for (; !its.empty() && !ours.empty() && its.back() == ours.back(); ours.pop_back())
    its.pop_back();
  return its;
}

// NCCL takes the word STATIC_PLUGIN, or a start of it, for the program itself.
void* OpenLoaded(const std::string& file) {
  const bool is_program = std::string_view("static_plugin").starts_with(ToLower(file));
  return dlopen(is_program ? nullptr : file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
}

void* OpenAsNccl(const std::string& file, const void* nccl) {
  if (void* library = OpenLoaded(file)) return library;
  if (!Contains(file, "/")) {
    for (const std::string& folder : OwnFoldersOf(nccl)) {
      if (void* library = dlopen(Concat(folder, "/", file).c_str(), RTLD_NOW | RTLD_LOCAL))
        return library;
    }
  }
  return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
}

// With no profiler library, NCCL looks inside the net plugin that it opened last.
std::optional<void*> ProfilerInNetPlugin(const char* net) {
  const std::vector<std::string_view> listed = Split(net == nullptr ? "libnccl-net.so" : net, ',');
  for (const std::string_view setting : listed) {
    for (const std::string& file : PluginFileNames(setting, Library::kNccl, "net")) {
      void* library = OpenLoaded(file);
      if (library == nullptr) continue;
      if (HasProfiler(library)) return listed.size() == 1 ? std::optional(library) : std::nullopt;
      dlclose(library);
    }
  }
  return nullptr;
}

}  // namespace

std::optional<void*> OpenUsersProfiler(const void* nccl, const char* profiler, const char* net) {
  const std::string_view setting = profiler == nullptr ? "" : profiler;
  if (IsNone(setting)) return nullptr;
  // The loader would take $ORIGIN for our folder, and not for NCCL's.
  if (Contains(setting, "$")) return std::nullopt;
  for (const std::string& file : PluginFileNames(setting, Library::kNccl, "profiler")) {
    if (void* library = OpenAsNccl(file, nccl)) return HasProfiler(library) ? library : nullptr;
  }
  return ProfilerInNetPlugin(net);
}

const void* FindProfilerAbi(void* library, int abi) {
  return dlsym(library, Concat("ncclProfiler_v", abi).c_str());
}

bool HasProfiler(void* library, int newest) {
  return newest > 0 &&
         (FindProfilerAbi(library, newest) != nullptr || HasProfiler(library, newest - 1));
}

}  // namespace env_vault
