#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "table/arena.h"
#include "table/name_hash.h"
#include "table/payload.h"

namespace env_vault {

// An immutable hash table of names and values that lies wholly inside one sealed arena:
//
//   Table | slots, at most half of them used | name NUL value NUL | name NUL value NUL | ...
//
// Find takes no lock, allocates nothing and makes no system call. Two things make that safe:
// - Nothing is written after Build, so publishing the pointer with release order is enough.
// - When the arena is destroyed, any page may turn to zeros between two reads. The table holds
//   offsets and no pointers, so every read stays inside the arena, and a zero slot ends the search.
class Table {
 public:
  // The names must differ. The table is Table::In the arena that is returned.
  static Result<Arena> Build(const std::vector<const Entry*>& entries);
  static const Table* In(const Arena& arena) {
    return reinterpret_cast<const Table*>(arena.data());
  }

  struct Found {
    const char* value = nullptr;  // NUL-terminated. Null if there is no such name.
    size_t position = 0;          // Among the entries that Build was given.
  };

  struct Item {
    std::string_view name;
    std::string_view value;
    size_t position;
  };

  // In the order that Build was given. Unlike Find, only while the arena lives.
  std::vector<Item> Items() const;

  Found Find(std::string_view name) const {
    const uint32_t mask = mask_;
    for (size_t index = HashName(name);; ++index) {
      const Slot slot = slots()[index & mask];
      if (slot.offset == 0) return {};
      const char* stored = reinterpret_cast<const char*>(this) + slot.offset;
      if (slot.name_size == name.size() && memcmp(stored, name.data(), name.size()) == 0) {
        return {stored + name.size() + 1, slot.position};
      }
    }
  }

 private:
  struct Slot {
    uint32_t offset;  // Of the name, from the start of the table. 0 in an empty slot.
    uint16_t name_size;
    uint16_t position;
  };

  Table(uint32_t mask, uint32_t count) : mask_(mask), count_(count) {}

  const Slot* slots() const { return reinterpret_cast<const Slot*>(this + 1); }

  uint32_t mask_;  // The number of slots, less one.
  uint32_t count_;
};

}  // namespace env_vault
