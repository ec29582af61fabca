#include "job/record/pieces.h"

#include <climits>
#include <utility>

#include "base/fingerprint.h"
#include "job/record/format.h"

namespace env_vault {

std::vector<std::string> CutIntoPieces(std::string_view record) {
  if (record.size() < PIPE_BUF) return {std::string(record)};
  constexpr size_t kPieceBytes = 1900;  // Escapes may double it.
  const std::string id = Fingerprint(record);
  std::vector<std::string> lines;
  while (!record.empty()) {
    size_t end = std::min(record.size(), kPieceBytes);
    while (end < record.size() && (record[end] & 0xc0) == 0x80) --end;
    const Json piece = Json::Object({{kRecordMember, Json::Number(kRecordVersion)},
                                     {"event", Json::String("piece")},
                                     {"of", Json::String(id)},
                                     {"number", Json::Number(std::ssize(lines))},
                                     {"text", Json::String(record.substr(0, end))}});
    lines.emplace_back(CompactJson(piece).view());
    record.remove_prefix(end);
  }
  return lines;
}

std::optional<std::string> PieceJoiner::Add(const Json& piece) {
  const auto record = records_.try_emplace(std::string(piece["of"].AsString())).first;
  auto& [id, pieces] = *record;
  pieces[piece["number"].AsCount().value_or(0)] = piece["text"].AsString();
  // Only such a text can be the last piece, and few are.
  if (pieces.rbegin()->first >= std::ssize(pieces) || !pieces.rbegin()->second.ends_with('}'))
    return std::nullopt;
  std::string whole;
  for (const auto& [number, text] : pieces) whole += text;
  if (Fingerprint(whole) != id) return std::nullopt;
  records_.erase(record);
  return whole;
}

std::vector<std::string> PieceJoiner::TakeUnfinished() {
  std::vector<std::string> starts;
  for (const auto& [id, pieces] : std::exchange(records_, {}))
    starts.push_back(pieces.begin()->second);
  return starts;
}

}  // namespace env_vault
