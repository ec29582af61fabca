#include "mirror/mirror.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/backward_search.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "settings/parsers.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

Error CannotUse(const std::string& path, const Error& cause) {
  return {cause.kind, Concat("cannot use the mirror at ", QuotedPath(path), ": ", cause.message)};
}

// Fails unless `path` exists, and only its owner can write to it.
Status CheckPartOfMirror(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return CannotUse(path, LastSystemError());
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return Ok();
  return CannotUse(path, {ErrorKind::kSystem,
                          "its group or others can write to it, and so steer "
                          "every job; run chmod go-w on it"});
}

template <typename Parse>
auto ReadPart(const std::string& path, Parse parse) -> decltype(parse("")) {
  RETURN_IF_ERROR(CheckPartOfMirror(path));
  const Result<WipedText> text = ReadMirrorFile(path);
  if (!text.ok()) return CannotUse(path, text.error());
  auto part = parse(text->view());
  if (!part.ok()) return CannotUse(path, part.error());
  return part;
}

}  // namespace

bool NamesMirror(const Environment& settings) {
  const std::string_view mirror = TextOf(settings, kMirrorName);
  return !mirror.empty() && !IsNone(mirror);
}

Result<WipedText> ReadMirrorFile(const std::string& path) {
  Result<WipedText> text = ReadFile(path, kMaxMirrorFileBytes);
  // NFS fails the read of a file that another host has replaced since it was opened.
  return text.ok() ? std::move(text) : ReadFile(path, kMaxMirrorFileBytes);
}

Result<Mirror> Mirror::Open(const std::string& folder) {
  for (const std::string& path : {folder, Concat(folder, "/", kCopiesFolder)}) {
    RETURN_IF_ERROR(CheckPartOfMirror(path));
  }
  Result<MirrorIndex> index = ReadPart(Concat(folder, "/", kIndexFile), ParseIndex);
  RETURN_IF_ERROR(index);
  return Mirror(folder, std::move(*index));
}

const MirroredSecret* Mirror::Find(std::string_view full_path, bool accept_api_form) const {
  const MirroredSecret* literal = nullptr;
  for (const MirroredSecret& secret : index_) {
    if (accept_api_form && WithoutApiForm(secret.mount, full_path) == secret.name) return &secret;
    if (full_path == secret.name) literal = &secret;
  }
  return literal;
}

Result<Copy> Mirror::Read(const MirroredSecret& secret, int64_t number) const {
  return ReadPart(Concat(folder_, "/", FileOfCopy(secret, number)),
                  [&](std::string_view text) { return ParseCopy(text, secret, number); });
}

Result<std::optional<Layer>> Mirror::Search(const MirroredSecret& secret, const Test& is_early,
                                            const Test& fits) const {
  for (int64_t end = secret.copies + 1; end > 1;) {
    std::optional<Copy> found;
    for (BackwardSearch search{end}; !search.IsDone();) {
      const int64_t number = search.Next();
      Result<Copy> copy = Read(secret, number);
      RETURN_IF_ERROR(copy);
      end = copy->sequence_start;
      search.early = std::max(search.early, end - 1);  // Those are of an older sequence.
      search.Take(number, is_early(*copy));
      if (search.early == number) found = std::move(*copy);
    }
    if (found && fits(*found)) return std::optional(std::move(found->layer));
  }
  return std::optional<Layer>();
}

}  // namespace env_vault
