#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

#include "plugin/arena.h"
#include "secret/resolve.h"

namespace env_vault {

// An immutable hash table of names and values that lies wholly inside one sealed arena:
//
//   Table | slots, at most half used | name NUL value NUL hidden NUL | ... | lock NUL | ... | NUL
//
// Find never waits, allocates nothing and makes no system call. Two things make that safe:
// - Nothing is written after Build, so publishing the pointer with release order is enough.
// - When the arena is destroyed, any page may turn to zeros between two reads. The table holds
//   offsets and no pointers, so every read stays inside the arena, and a zero slot ends the search.
class Table {
 public:
  // Read the result with Table::In.
  static Result<Arena> Build(const Resolution& resolution);
  static const Table* In(const Arena& arena) {
    return reinterpret_cast<const Table*>(arena.data());
  }

  static constexpr size_t kPositions = kMaxLayers * kMaxEntries + 1;

  // Each text ends in a NUL.
  struct Found {
    bool is_there = false;
    const char* value = nullptr;  // Null if the name is unset.
    size_t position = 0;          // Its place among the entries, or else the last of kPositions.
    bool follows_program = false;
    const char* hidden = nullptr;  // What the environment held at init, if that was overruled.
  };

  Found Find(std::string_view name) const {
    const uint32_t mask = mask_;
    for (size_t index = std::hash<std::string_view>()(name);; ++index) {
      const Slot slot = slots()[index & mask];
      if (slot.offset == 0) return {};
      const char* stored = reinterpret_cast<const char*>(this) + slot.offset;
      if (slot.name_size == name.size() && memcmp(stored, name.data(), name.size()) == 0) {
        const char* value = stored + name.size() + 1;
        return {true, slot.has_value ? value : nullptr, slot.position, slot.follows_program,
                slot.has_hidden ? value + strlen(value) + 1 : nullptr};
      }
    }
  }

  // Says whether a lock covers `name`. The NEXT plugin then has no say in it.
  bool IsLocked(std::string_view name) const;

 private:
  struct Slot {
    uint32_t offset;  // The name's distance from the start of the table; 0 in an empty slot.
    uint16_t position;
    uint8_t name_size;
    bool has_value : 1;
    bool has_hidden : 1;
    bool follows_program : 1;
  };
  static_assert(kMaxNameBytes <= UINT8_MAX);

  explicit Table(uint32_t mask) : mask_(mask) {}

  const Slot* slots() const { return reinterpret_cast<const Slot*>(this + 1); }

  alignas(sizeof(Slot)) uint32_t mask_;  // The number of slots, less one.
  uint32_t locks_offset_ = 0;            // 0 if there are no locks.
};

}  // namespace env_vault
