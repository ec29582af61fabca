#include "table/payload.h"

#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

Status CheckText(std::string_view part, std::string_view name, std::string_view text,
                 size_t max_bytes) {
  std::string problem;
  if (text.size() > max_bytes) {
    problem = Concat("is ", text.size(), " bytes long; shorten it to ", max_bytes, " or fewer");
  } else if (text.find('\0') != std::string_view::npos) {
    problem = "holds a NUL character; remove it";
  } else if (!IsValidUtf8(text)) {
    problem = "is not valid UTF-8; store it as text";
  } else {
    return Ok();
  }
  return Error{ErrorKind::kPayload, Concat("the ", part, " of entry ", Quoted(name), " ", problem)};
}

}  // namespace

Status Payload::Add(std::string_view name, std::string_view value) {
  if (++added_ > kMaxEntries) {
    return Error{ErrorKind::kPayload,
                 Concat("the secret has more than ", kMaxEntries, " entries; remove some")};
  }
  if (Status status = CheckText("name", name, name, kMaxNameBytes); !status.ok()) return status;
  if (Status status = CheckText("value", name, value, kMaxValueBytes); !status.ok()) return status;
  if (Find(name) == nullptr) entries_.push_back({std::string(name), Secret(value)});
  return Ok();
}

const Entry* Payload::Find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

Status CheckPayloadSize(size_t bytes) {
  if (bytes <= kMaxPayloadBytes) return Ok();
  return Error{ErrorKind::kPayload,
               Concat("the secret is ", bytes, " bytes of JSON; shorten it to ", kMaxPayloadBytes,
                      " or fewer")};
}

}  // namespace env_vault
