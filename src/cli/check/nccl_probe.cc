#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdlib>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "cli/check/child.h"
#include "cli/check/probes.h"
#include "nccl/types.h"

namespace env_vault {
namespace {

constexpr int kFirstWithEnvPlugins = 22807;
constexpr Duration kLongestStart = std::chrono::seconds(60);

void StartNccl(const std::string& name, bool may_read_vault) {
  // Only its log tells which plugin it took. These come before nccl.conf, which cannot undo them.
  setenv("NCCL_DEBUG", "INFO", 1);
  setenv("NCCL_DEBUG_SUBSYS", "INIT,ENV", 1);
  setenv("NCCL_DEBUG_FILE", "", 1);
  if (!may_read_vault) {
    for (const char* address : {"VAULT_ADDR", "VAULT_AGENT_ADDR", "BAO_ADDR", "BAO_AGENT_ADDR"})
      setenv(address, "", 1);
  }
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* get_version = library == nullptr ? nullptr : dlsym(library, "ncclGetVersion");
  void* get_id = get_version == nullptr ? nullptr : dlsym(library, "ncclGetUniqueId");
  if (get_id == nullptr) return ReportFromChild("error", dlerror());

  int version = 0;
  reinterpret_cast<ncclResult_t (*)(int*)>(get_version)(&version);
  ReportFromChild("path", PathOfLibrary(library));
  ReportFromChild("version", Concat(version));
  // Its result does not matter: it also fails where this node lacks the job's network.
  alignas(8) char id[128];
  if (version >= kFirstWithEnvPlugins) reinterpret_cast<ncclResult_t (*)(char*)>(get_id)(id);
}

std::string FormatVersion(int64_t code) {
  const int64_t major = code < 10000 ? 1000 : 10000;  // The code grew a digit with 2.9.
  return Concat(code / major, ".", code % major / 100, ".", code % 100);
}

std::set<std::string> ParameterNamesIn(const std::string& library_path) {
  const FileDescriptor file(open(library_path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = file.valid() ? lseek(file.get(), 0, SEEK_END) : 0;
  void* mapped = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : MAP_FAILED;
  if (mapped == MAP_FAILED) return {};

  std::set<std::string> names;
  const std::string_view bytes(static_cast<const char*>(mapped), size);
  for (size_t at = 0; (at = bytes.find("CCL_", at + 1)) != std::string_view::npos;) {
    const size_t end = bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", at);
    const bool is_whole_string = end != std::string_view::npos && bytes[end] == '\0';
    if (is_whole_string && (bytes[at - 1] == 'N' || bytes[at - 1] == 'R')) {
      names.emplace(bytes.substr(at - 1, end - at + 1));
    }
  }
  munmap(mapped, size);
  return names;
}

// NCCL logs values too, but only after these lines; so only a first match may be quoted.
Result<std::string> Judge(const std::string& library, std::string_view log, bool may_read_vault) {
  if (const std::string error = ReportedAs("error", log); !error.empty()) {
    return BadSetting(Concat(Quoted(library), " cannot be loaded as NCCL (", Printable(error, 500),
                             "); give the path of libnccl.so.2 or librccl.so.1"));
  }
  const int64_t version = ParseDecimal(ReportedAs("version", log)).value_or(0);
  const std::string nccl = "NCCL " + FormatVersion(version);
  if (version < kFirstWithEnvPlugins) {
    return BadSetting(nccl +
                      " is too old for env plugins, which came with 2.28.7; upgrade it, or "
                      "start the job through `nccl-vault exec`");
  }
  const std::string_view used =
      RestOfLineAfter("ENV/Plugin: Using ", log);  // It goes on "NAME (v2)".
  if (!used.starts_with(Concat(kOurPluginName, " ("))) {
    return BadSetting(Concat(nccl, used.empty() ? " used no env plugin" : " used " + Quoted(used),
                             "; correct NCCL_ENV_PLUGIN"));
  }
  const std::string prefix = Concat("ENV/Plugin: ", kOurPluginName, " ");
  if (may_read_vault && !Contains(log, prefix + "loaded ")) {
    return BadSetting(Concat("under ", nccl, " the plugin could not read ",
                             Printable(RestOfLineAfter(prefix + "could not read ", log), 1000)));
  }
  return Concat(nccl, " used the plugin through ABI ",
                Printable(Trim(used.substr(kOurPluginName.size()), " ()")));
}

}  // namespace

NcclProbe ProbeNccl(const std::string& library, std::optional<Duration> load_timeout) {
  const bool may_read_vault = load_timeout.has_value();
  const Result<std::string> log = RunInChild([&] { StartNccl(library, may_read_vault); },
                                             kLongestStart + load_timeout.value_or(Duration()));
  if (!log.ok()) {
    return {BadSetting(Concat(Quoted(library), " ", log.error().message,
                              "; run a job with NCCL_DEBUG=INFO to see where"))};
  }
  return {Judge(library, *log, may_read_vault), ParameterNamesIn(ReportedAs("path", *log))};
}

}  // namespace env_vault
