#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

// A pipe mixes the writes of different processes if they are longer than 4 KiB. So a longer record
// goes into one as several lines, each a record of the event `piece`.
namespace env_vault {

// Gives the lines, without their ends. A short record stays as it is.
std::vector<std::string> CutIntoPieces(std::string_view record);

class PieceJoiner {
 public:
  static bool IsPiece(const Json& json) { return json["event"].AsString() == "piece"; }

  // Gives the record's text once all of it has come.
  std::optional<std::string> Add(const Json& piece);

  // Gives the earliest piece of each record that is not whole, and forgets them.
  std::vector<std::string> TakeUnfinished();

 private:
  std::map<std::string, std::map<int64_t, std::string>> records_;
};

}  // namespace env_vault
