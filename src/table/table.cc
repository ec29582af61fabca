#include "table/table.h"

#include <algorithm>
#include <bit>
#include <new>

namespace env_vault {

Result<Arena> Table::Build(const std::vector<const Entry*>& entries) {
  // Most look-ups are misses. In a table this sparse one nearly always ends at its first slot.
  constexpr size_t kFewestSlots = 1024;
  const size_t slot_count = std::max(kFewestSlots, std::bit_ceil(2 * entries.size()));
  const size_t strings_start = sizeof(Table) + slot_count * sizeof(Slot);
  size_t size = strings_start;
  for (const Entry* entry : entries) size += entry->name.size() + entry->value.size() + 2;

  Result<Arena> arena = Arena::Create(size);
  if (!arena.ok()) return arena;
  auto* table = new (arena->data())
      Table(static_cast<uint32_t>(slot_count - 1), static_cast<uint32_t>(entries.size()));
  auto* slots = reinterpret_cast<Slot*>(table + 1);

  char* next = arena->data() + strings_start;
  uint16_t position = 0;
  for (const Entry* entry : entries) {
    size_t index = HashName(entry->name);
    while (slots[index & table->mask_].offset != 0) ++index;
    slots[index & table->mask_] = {static_cast<uint32_t>(next - arena->data()),
                                   static_cast<uint16_t>(entry->name.size()), position++};
    next = std::copy_n(entry->name.c_str(), entry->name.size() + 1, next);
    next = std::copy_n(entry->value.c_str(), entry->value.size() + 1, next);
  }
  if (const Status sealed = arena->Seal(); !sealed.ok()) return sealed.error();
  return arena;
}

std::vector<Table::Item> Table::Items() const {
  std::vector<Item> items;
  const char* next = reinterpret_cast<const char*>(slots() + mask_ + 1);
  for (size_t position = 0; position < count_; ++position) {
    const std::string_view name = next;
    const std::string_view value = next + name.size() + 1;
    items.push_back({name, value, position});
    next = value.data() + value.size() + 1;
  }
  return items;
}

}  // namespace env_vault
