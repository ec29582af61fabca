#include "plugin/table.h"

#include <algorithm>
#include <bit>
#include <new>

namespace env_vault {
namespace {

struct TableRow {
  const Answer* answer;
  Value value;
  Value hidden;
};

std::vector<TableRow> RowsOf(const Resolution& resolution) {
  std::vector<TableRow> rows;
  for (const Answer& answer : resolution.answers) {
    const Value left = answer.route == Route::kEnvironment ? answer.value : answer.present;
    const TableRow row{&answer, answer.when_unset,
                       answer.follows_program && left != answer.value ? left : Value()};
    if ((answer.entry != nullptr || row.value || row.hidden) && answer.name.size() <= kMaxNameBytes)
      rows.push_back(row);
  }
  return rows;
}

}  // namespace

Result<Arena> Table::Build(const Resolution& resolution) {
  const std::vector<TableRow> rows = RowsOf(resolution);
  // Most look-ups are misses. In a table this sparse one nearly always ends at its first slot.
  constexpr size_t kFewestSlots = 1024;
  const size_t slot_count = std::max(kFewestSlots, std::bit_ceil(2 * rows.size()));
  size_t offset = sizeof(Table) + slot_count * sizeof(Slot);
  size_t size = offset + 1;
  for (const auto& [answer, value, hidden] : rows)
    size += answer->name.size() + value.value_or("").size() + hidden.value_or("").size() + 3;
  for (const Lock& lock : resolution.locks.all()) size += lock.pattern.size() + 1;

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
  for (const auto& [answer, value, hidden] : rows) {
    const std::string& name = answer->name;
    size_t index = std::hash<std::string_view>()(name);
    while (slots[index & table->mask_].offset != 0) ++index;
    slots[index & table->mask_] = {static_cast<uint32_t>(offset),
                                   answer->entry == nullptr ? uint16_t{kPositions - 1} : position++,
                                   static_cast<uint8_t>(name.size()),
                                   value.has_value(),
                                   hidden.has_value(),
                                   answer->follows_program};
    append(name);
    append(value.value_or(""));
    append(hidden.value_or(""));
  }
  if (!resolution.locks.all().empty()) table->locks_offset_ = static_cast<uint32_t>(offset);
  for (const Lock& lock : resolution.locks.all()) append(lock.pattern);
  RETURN_IF_ERROR(arena->Seal());
  return arena;
}

bool Table::IsLocked(std::string_view name) const {
  const uint32_t offset = locks_offset_;
  if (offset == 0) return false;
  std::string_view pattern = reinterpret_cast<const char*>(this) + offset;
  while (!pattern.empty() && !MatchesPattern(pattern, name))
    pattern = pattern.data() + pattern.size() + 1;
  return !pattern.empty() && !IsSettingName(name);
}

}  // namespace env_vault
