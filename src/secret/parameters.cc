#include "secret/parameters.h"

#include <algorithm>
#include <array>

#include "base/printable.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

constexpr Parameter Row(const std::array<std::string_view, 8>& columns) {
  const auto& [name, kind, releases, rccl, value, ranks, unset, pairs] = columns;
  Reader reader = Reader::kLateGetenv;
  if (kind == "integer") reader = Reader::kNcclInteger;
  if (kind == "text") reader = Reader::kNcclText;
  if (kind == "early") reader = Reader::kNcclEarly;
  if (kind == "fabric") reader = Reader::kFabric;
  if (kind == "transport") reader = Reader::kTransport;
  if (kind == "process") reader = Reader::kProcess;
  Agreement agreement = Agreement::kAlike;
  if (ranks == "own") agreement = Agreement::kOwn;
  if (ranks == "local") agreement = Agreement::kLocal;
  if (ranks == "equal" || ranks == "compared") agreement = Agreement::kEqual;
  const auto text = [](std::string_view column) {
    return column == "-" ? std::string_view() : column;
  };
  return {name,
          reader,
          releases != "-" || rccl != "-",
          agreement,
          ranks == "compared",
          text(value),
          text(unset),
          text(pairs)};
}

// The build makes parameter_rows.inc from parameters.tsv.
constexpr Parameter kParameters[] = {
#include "parameter_rows.inc"
};
static_assert(std::ranges::is_sorted(kParameters, {}, &Parameter::name));

// The net and tuner plugins of the cloud vendors and HPC-X read these, or
// NVIDIA's profiler plugins, or RCCL.
constexpr std::string_view kLateGetenvNames[] = {
    "OFI_NCCL_*",
    "NCCL_OFI_*",
    "NCCL_FASTRAK_*",
    "NCCL_GPUDIRECTTCPX_*",
    "NCCL_TCPX_*",
    "NCCL_SHIMNET_*",
    "NCCL_INSPECTOR_*",
    "NCCL_PROFILE_*",
    "NCCL_UCX_*",
    "NCCL_SHARP_*",
    "SHARP_COLL_*",
    "NCCL_PLUGIN_P2P",
    "NCCL_IBEXT_DISABLE",
    "NCCL_IB_IS_GLOBAL",
    "NCCL_TUNER_CONFIG_*",
    "NCCL_DYNAMIC_CHUNK_SIZE",
    "NCCL_INLINE_THRESHOLD",
    "NCCL_MIN_ZCOPY_SIZE",
    "NCCL_USE_DMA_BUF",
    "NCCL_USE_SNAP",
    "NCCL_NET_PLUGIN_TELEMETRY_MODE",
    "MSCCL_ALGO_DIR",
    "MSCCL_SCHEDULER",
    "NPKIT_DUMP_DIR",
};

// libfabric, libibverbs and their providers read these.
constexpr std::string_view kFabricNames[] = {"FI_*",    "RDMAV_*", "IBV_*",  "MLX4_*", "MLX5_*",
                                             "IONIC_*", "BNXT_*",  "PSM2_*", "PSM3_*"};

constexpr std::string_view kTransportNames[] = {"UCX_*", "UCC_*", "NVSHMEM_*", "ROCSHMEM_*",
                                                "MSCCLPP_*"};

// PyTorch reads these, also under its older names, and so do XLA, Transformer Engine, MPI, Gloo,
// the GPU runtimes and the loader. A prefix under which programs keep keys, such as VLLM_ or
// NVIDIA_, must stay out.
constexpr std::string_view kProcessNames[] = {
    "TORCH_*",
    "PYTORCH_*",
    "NCCL_ASYNC_ERROR_HANDLING",
    "NCCL_BLOCKING_WAIT",
    "NCCL_DESYNC_DEBUG",
    "NCCL_ENABLE_TIMING",
    "TP_SOCKET_IFNAME",
    "XLA_*",
    "NVTE_*",
    "OMPI_*",
    "PMIX_*",
    "HCOLL_*",
    "MV2_*",
    "MVP_*",
    "MPICH_*",
    "MPIR_CVAR_*",
    "I_MPI_*",
    "GLOO_*",
    "HSA_*",
    "HIP_*",
    "ROCR_*",
    "GPU_MAX_HW_QUEUES",
    "CUDA_*",
    "CUBLAS_WORKSPACE_CONFIG",
    "LD_*",
};

// A name outside the table belongs to a node or a process if it ends so, as the NCCL_HOME of
// `module load` does.
constexpr std::string_view kOwnEndings[] = {"IFNAME",  "IFACE",     "DEVICES", "HOSTNAME", "_DIR",
                                            "_PATH",   "DIRECTORY", "_FILE",   "_HOME",    "_ROOT",
                                            "_PREFIX", "_LIB",      "_INCLUDE"};
constexpr std::string_view kMpiLauncherNames[] = {"OMPI_*", "PMIX_*", "I_MPI_*", "MV2_*", "MVP_*"};

constexpr std::string_view kMagicName = "NCCL_SOCKET_MAGIC";

bool AnyMatches(std::span<const std::string_view> patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [name](auto one) { return MatchesPattern(one, name); });
}

}  // namespace

std::span<const Parameter> Parameters() { return kParameters; }

const Parameter* FindParameter(std::string_view name) {
  const Parameter* found = std::ranges::lower_bound(kParameters, name, {}, &Parameter::name);
  return found != std::end(kParameters) && found->name == name ? found : nullptr;
}

Reader ReaderOf(std::string_view name) {
  if (IsSettingName(name)) return Reader::kThisPlugin;
  if (const Parameter* parameter = FindParameter(name)) return parameter->reader;
  if (AnyMatches(kFabricNames, name)) return Reader::kFabric;
  if (AnyMatches(kLateGetenvNames, name)) return Reader::kLateGetenv;
  if (AnyMatches(kTransportNames, name)) return Reader::kTransport;
  return AnyMatches(kProcessNames, name) ? Reader::kProcess : Reader::kUnknown;
}

Agreement AgreementOn(std::string_view name) {
  if (const Parameter* parameter = FindParameter(name)) return parameter->agreement;
  const bool is_own =
      std::ranges::any_of(kOwnEndings, [&](auto end) { return name.ends_with(end); });
  return is_own ? Agreement::kOwn : Agreement::kAlike;
}

bool IsOfMpiLauncher(std::string_view name) { return AnyMatches(kMpiLauncherNames, name); }

bool HasNcclPrefix(std::string_view name) {
  return name.starts_with("NCCL_") || name.starts_with("RCCL_");
}

bool IsKnownTuning(std::string_view name) {
  const Reader reader = ReaderOf(name);
  return reader != Reader::kUnknown && reader != Reader::kThisPlugin && IsVariableName(name) &&
         !name.starts_with("LD_") && name != kMagicName;
}

bool IsTuning(std::string_view name, const ExportList& list) {
  if (list.names.Matches(name)) return IsVariableName(name) && !IsSettingName(name);
  return list.has_known_names && IsKnownTuning(name);
}

bool IsPassedWithoutPlugin(std::string_view name, const ExportList& list) {
  return IsTuning(name, list) ||
         (list.has_nccl_names && HasNcclPrefix(name) && !IsSettingName(name));
}

bool IsPublic(std::string_view name, std::string_view value) {
  return (name == kLockListName || (FindParameter(name) != nullptr && name != kMagicName)) &&
         Trim(value).find_first_of("\r\n") == std::string_view::npos && !HoldsCredential(value);
}

}  // namespace env_vault
