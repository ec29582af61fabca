#pragma once

#include <cstddef>

// The allocator of the bundled OpenSSL and libcurl. Both copy the token and the reply into buffers
// that they free without wiping; this wipes whatever is freed.
namespace env_vault {

// Call it once, before any other thread can allocate.
void StartWipingHeap();

void* Allocate(size_t size);
void* Reallocate(void* old, size_t size);

// Also takes memory from malloc, calloc and strdup.
void WipeAndFree(void* memory);

}  // namespace env_vault
