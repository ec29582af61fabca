#include "tools/edit/lint/library_names.h"

#include <elf.h>

#include "base/file.h"
#include "base/text.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

constexpr size_t kMaxSectionBytes = 256 << 20;

template <typename Header>
Header ReadHeader(int file, uint64_t offset) {
  Header header{};
  return pread(file, &header, sizeof(header), static_cast<off_t>(offset)) > 0 ? header : Header();
}

std::string ReadSection(int file, const Elf64_Shdr& section) {
  std::string bytes(std::min<size_t>(section.sh_size, kMaxSectionBytes), '\0');
  const ssize_t size =
      pread(file, bytes.data(), bytes.size(), static_cast<off_t>(section.sh_offset));
  return size > 0 ? bytes : "";
}

std::string ReadConstants(int file) {
  const auto elf = ReadHeader<Elf64_Ehdr>(file, 0);
  const auto section = [&](size_t index) {
    return ReadHeader<Elf64_Shdr>(file, elf.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const std::string titles = ReadSection(file, section(elf.e_shstrndx));
  for (size_t index = 0; index < elf.e_shnum; ++index) {
    const Elf64_Shdr one = section(index);
    if (one.sh_name < titles.size() && std::string_view(".rodata") == &titles[one.sh_name])
      return ReadSection(file, one);
  }
  return "";
}

}  // namespace

NameSet ParameterNamesIn(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string constants = file.valid() ? ReadConstants(file.get()) : "";
  NameSet names;
  for (const std::string_view text : Split(constants, '\0')) {
    // The linker lets a string be the end of a longer one.
    for (size_t at = 0; (at = text.find("CCL_", at + 1)) != std::string_view::npos;) {
      const std::string_view name = text.substr(at - 1);
      const bool starts_word = at == 1 || !IsVariableName(Concat("_", text.substr(at - 2, 1)));
      if (starts_word && (name[0] == 'N' || name[0] == 'R') && IsVariableName(name))
        names.emplace(name);
    }
  }
  return names;
}

}  // namespace env_vault
