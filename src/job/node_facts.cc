#include "job/node_facts.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr size_t kMaxFileBytes = 64 << 10;

utsname Uname() {
  utsname system{};
  uname(&system);
  return system;
}

std::string LineAfter(std::string_view marker, const std::string& file) {
  const Result<WipedText> text = ReadFile(file, kMaxFileBytes);
  return std::string(text.ok() ? Trim(RestOfLineAfter(marker, text->view())) : "");
}

// Looks in each subfolder, in an order that has card2 before card10.
std::string FirstInFolder(const std::string& folder, std::string_view file,
                          std::string_view marker) {
  std::vector<std::string> names = ListFolder(folder);
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::pair<size_t, std::string_view>{name.size(), name};
  });
  for (const std::string& name : names) {
    std::string line = LineAfter(marker, Concat(folder, "/", name, "/", file));
    // NVIDIA's driver has this word for a GPU that it has not started.
    if (!line.empty() && line != "Unknown") return line;
  }
  return "";
}

std::string Read(Fact fact, const std::string& root) {
  if (fact == Fact::kProduct) return LineAfter("", root + "/sys/class/dmi/id/product_name");
  if (fact == Fact::kGpu) {
    const std::string nvidia =
        FirstInFolder(root + "/proc/driver/nvidia/gpus", "information", "Model:");
    return nvidia.empty() ? FirstInFolder(root + "/sys/class/drm", "device/product_name", "")
                          : nvidia;
  }
  const std::string host = HostName();
  if (fact == Fact::kHost) return host.substr(0, host.find('.'));
  return fact == Fact::kArch ? Uname().machine : "";
}

}  // namespace

std::string HostName() { return Uname().nodename; }

bool NodeHas(Fact fact, const std::string& root) {
  if (fact != Fact::kGpu) return fact == Fact::kProduct;
  // A container has the device files of its GPUs, even if /proc and /sys hide them.
  const auto is_gpu = [](std::string_view name) {
    return name == "kfd" || (name.starts_with("nvidia") && ParseDecimal(name.substr(6)));
  };
  return std::ranges::any_of(ListFolder(root + "/dev"), is_gpu) ||
         !ListFolder(root + "/proc/driver/nvidia/gpus").empty();
}

std::vector<std::string> ReadNodeFact(Fact fact, const std::string& root) {
  const std::string value = Read(fact, root);
  return value.empty() ? std::vector<std::string>() : std::vector{value};
}

}  // namespace env_vault
