#include "plugin/arena.h"

#include <sys/mman.h>

#include "base/file.h"

namespace env_vault {
namespace {

Error TableError() {
  return {ErrorKind::kSystem, "no memory for the table (" + LastSystemError().message + ")"};
}

}  // namespace

Result<Arena> Arena::Create(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return TableError();
  // Sandboxes and low limits may forbid these two, and that must not cost a job its settings.
  madvise(pages, bytes, MADV_DONTDUMP);
  mlock(pages, bytes);
  return Arena(static_cast<char*>(pages), bytes);
}

Arena::~Arena() {
  if (data_ == nullptr) return;
  munlock(data_, size_);  // Locked pages cannot be dropped.
  madvise(data_, size_, MADV_DONTNEED);
}

Status Arena::Seal() {
  if (mprotect(data_, size_, PROT_READ) != 0) return TableError();
  return Ok();
}

}  // namespace env_vault
