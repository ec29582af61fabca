#include "plugin/table.h"

#include <algorithm>
#include <bit>
#include <new>

namespace env_vault {

Result<Arena> Table::Build(const std::vector<Answer>& answers) {
  // Most look-ups are misses. In a table this sparse one nearly always ends at its first slot.
  constexpr size_t kFewestSlots = 1024;
  const size_t slot_count = std::max(kFewestSlots, std::bit_ceil(2 * answers.size()));
  size_t offset = sizeof(Table) + slot_count * sizeof(Slot);
  size_t size = offset;
  for (const Answer& answer : answers) size += answer.entry->name.size() + answer.served.size() + 2;

  Result<Arena> arena = Arena::Create(size);
  if (!arena.ok()) return arena;
  auto* table = new (arena->data()) Table(static_cast<uint32_t>(slot_count - 1));
  auto* slots = reinterpret_cast<Slot*>(table + 1);
  // memcpy would leave values in the vector registers of the host's thread, and so in its core.
  const auto append = [&,
                       bytes = static_cast<volatile char*>(arena->data())](std::string_view text) {
    for (const char byte : text) bytes[offset++] = byte;
    ++offset;
  };

  uint16_t position = 0;
  for (const Answer& answer : answers) {
    const std::string& name = answer.entry->name;
    size_t index = std::hash<std::string_view>()(name);
    while (slots[index & table->mask_].offset != 0) ++index;
    slots[index & table->mask_] = {static_cast<uint32_t>(offset), position++,
                                   static_cast<uint8_t>(name.size()), answer.yields};
    append(name);
    append(answer.served);
  }
  if (const Status sealed = arena->Seal(); !sealed.ok()) return sealed.error();
  return arena;
}

}  // namespace env_vault
