#include "parameters/parameters.h"

#include <algorithm>

#include "settings/settings.h"

namespace env_vault {
namespace {

// The build makes parameter_rows.inc from nccl-parameters.tsv.
constexpr Parameter kParameters[] = {
#include "parameter_rows.inc"
};
static_assert(std::ranges::is_sorted(kParameters, {}, &Parameter::name));

// The net and tuner plugins of the cloud vendors and HPC-X read these, or libfabric below them.
constexpr std::string_view kOtherPluginsNames[] = {"FI_*",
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
                                                   "NCCL_NET_PLUGIN_TELEMETRY_MODE"};

// PyTorch reads these, also under its older names, and so do MPI, UCX, the GPU runtimes and the
// loader.
constexpr std::string_view kProcessNames[] = {"TORCH_*",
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
                                              "LD_*"};

}  // namespace

std::span<const Parameter> Parameters() { return kParameters; }

Reader ReaderOf(std::string_view name) {
  if (IsSettingName(name)) return Reader::kThisPlugin;
  const auto found = std::ranges::equal_range(kParameters, name, {}, &Parameter::name);
  if (!found.empty()) return found.front().reader;
  const auto matches = [name](std::string_view pattern) { return MatchesPattern(pattern, name); };
  if (std::ranges::any_of(kOtherPluginsNames, matches)) return Reader::kOtherPlugin;
  return std::ranges::any_of(kProcessNames, matches) ? Reader::kProcess : Reader::kUnknown;
}

}  // namespace env_vault
