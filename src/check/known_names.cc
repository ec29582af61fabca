#include "check/known_names.h"

#include <sys/mman.h>

#include <vector>

#include "base/file.h"
#include "base/text.h"
#include "check/nccl_parameters.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

// Net and tuner plugins of the cloud vendors and HPC-X, and libfabric below them.
const NameFilter& OtherPluginsNames() {
  static const NameFilter names = {{
      "FI_*",
      "OFI_NCCL_*",
      "NCCL_OFI_*",
      "NCCL_FASTRAK_*",
      "NCCL_GPUDIRECTTCPX_*",
      "NCCL_SHIMNET_*",
      "NCCL_UCX_*",
      "NCCL_SHARP_*",
      "SHARP_COLL_*",
      "NCCL_PLUGIN_P2P",
      "NCCL_TUNER_CONFIG_*",
      "NCCL_DYNAMIC_CHUNK_SIZE",
      "NCCL_USE_SNAP",
      "NCCL_NET_PLUGIN_TELEMETRY_MODE",
  }};
  return names;
}

// PyTorch, with its older names; MPI, UCX, the GPU runtimes and the loader.
const NameFilter& ProcessNames() {
  static const NameFilter names = {{
      "TORCH_*",
      "NCCL_ASYNC_ERROR_HANDLING",
      "NCCL_BLOCKING_WAIT",
      "NCCL_DESYNC_DEBUG",
      "NCCL_ENABLE_TIMING",
      "OMPI_*",
      "PMIX_*",
      "MPICH_*",
      "I_MPI_*",
      "UCX_*",
      "HSA_*",
      "HIP_*",
      "CUDA_*",
      "LD_*",
  }};
  return names;
}

}  // namespace

KnownNames::KnownNames() {
  for (const std::string_view line : Split(kNcclParameters, '\n')) {
    if (!line.starts_with("NCCL_")) continue;
    const std::vector<std::string_view> fields = Split(line, '\t');
    const Reader asked = fields[1] == "integer" ? Reader::kNcclInteger : Reader::kNcclText;
    names_.emplace(fields[0], fields[1] == "early" ? Reader::kNcclEarly : asked);
  }
}

void KnownNames::AddNamesIn(const std::string& library_path) {
  const FileDescriptor file(open(library_path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = file.valid() ? lseek(file.get(), 0, SEEK_END) : 0;
  void* mapped = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : MAP_FAILED;
  if (mapped == MAP_FAILED) return;

  const std::string_view bytes(static_cast<const char*>(mapped), size);
  constexpr std::string_view kShared = "CCL_";  // Of NCCL_ and RCCL_.
  for (size_t at = 0; (at = bytes.find(kShared, at + 1)) != std::string_view::npos;) {
    const size_t end = bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", at);
    const bool is_whole_string = end != std::string_view::npos && bytes[end] == '\0';
    if (is_whole_string && (bytes[at - 1] == 'N' || bytes[at - 1] == 'R')) {
      names_.emplace(bytes.substr(at - 1, end - at + 1), Reader::kNcclText);
    }
  }
  munmap(mapped, size);
}

Reader KnownNames::ReaderOf(std::string_view name) const {
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  if (OtherPluginsNames().Matches(name)) return Reader::kOtherPlugin;
  return ProcessNames().Matches(name) ? Reader::kProcess : Reader::kUnknown;
}

std::string_view KnownNames::Nearest(std::string_view name) const {
  std::vector<std::string_view> candidates;
  candidates.reserve(names_.size());
  for (const auto& [known, reader] : names_) candidates.emplace_back(known);
  return NearestName(name, candidates);
}

bool KnownNames::HasPrefix(std::string_view prefix) const {
  const auto first = names_.lower_bound(prefix);
  return first != names_.end() && first->first.starts_with(prefix);
}

}  // namespace env_vault
