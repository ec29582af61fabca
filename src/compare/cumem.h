#pragma once

// A tag in NCCL_CUMEM_ENABLE turns cuMem on, so it may be sent only where NCCL would have done
// that.
namespace env_vault {

inline constexpr char kCuMemName[] = "NCCL_CUMEM_ENABLE";
inline constexpr char kCuMemIsOff[] = "cuMem is off";

// `value` is that of NCCL_CUMEM_ENABLE, or null.
bool TurnsCuMemOff(const char* value);

// Says whether NCCL is sure to use cuMem with that value. It neither loads nor starts CUDA.
bool IsSureToUseCuMem(const char* value);

}  // namespace env_vault
