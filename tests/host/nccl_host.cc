// Makes a real NCCL load its env plugin, with no GPU:
//
//   nccl-host LIBNCCL [NAME...]
//
// Prints NCCL's version code, the result of ncclGetUniqueId, and the address that the id holds,
// which is NCCL_COMM_ID when that is set. Then it prints each NAME with its value for NCCL, and for
// getenv. A - is unset.

#include <arpa/inet.h>
#include <dlfcn.h>
#include <netinet/in.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "nccl/types.h"
#include "nccl_env_vault/get.h"

namespace {

// Opaque in nccl.h. Inside, it begins with a magic number and the bootstrap root's address.
union UniqueId {
  char bytes[128];
  struct {
    uint64_t magic;
    sockaddr_in address;
  } handle;
  sockaddr_in bare_address;  // Before 2.14 there was no magic number.
};

template <typename Argument>
ncclResult_t Call(void* library, const char* name, Argument* argument) {
  void* function = dlsym(library, name);
  if (function == nullptr) {
    std::cerr << "nccl-host: " << dlerror() << '\n';
    exit(2);
  }
  return reinterpret_cast<ncclResult_t (*)(Argument*)>(function)(argument);
}

}  // namespace

int main(int argc, char** argv) {
  void* library = argc >= 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (library == nullptr) {
    std::cerr << "nccl-host: " << (argc >= 2 ? dlerror() : "give the path of libnccl.so.2") << '\n';
    return 2;
  }

  int version = 0;
  Call(library, "ncclGetVersion", &version);
  std::cout << "version " << version << std::endl;

  UniqueId id{};
  const ncclResult_t result = Call(library, "ncclGetUniqueId", &id);
  std::cout << "result " << result << std::endl;
  if (result != ncclSuccess) return 1;

  const sockaddr_in& address = version < 21400 ? id.bare_address : id.handle.address;
  if (address.sin_family == AF_INET) {
    std::cout << "address " << inet_ntoa(address.sin_addr) << ':' << ntohs(address.sin_port)
              << std::endl;
  }
  const auto shown = [](const char* value) { return value == nullptr ? "-" : value; };
  for (int at = 2; at < argc; ++at) {
    std::cout << argv[at] << ' ' << shown(ncclEnvVaultGet(argv[at])) << ' '
              << shown(getenv(argv[at])) << std::endl;
  }
  return 0;
}
