#include "tools/edit/difference.h"

#include <map>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "secret/condition.h"
#include "secret/parameters.h"

namespace env_vault {
namespace {

bool IsText(const Json& value) { return value.type == Json::Type::kString; }

// A list under a parameter's name may hold anything.
bool MayShow(std::string_view name, const Json& value, bool reveal) {
  return reveal ||
         (IsPublic(SplitEntryName(name).plain, value.text.view()) && value.children.empty());
}

std::string Line(std::string_view sign, std::string_view name, const Json& value, bool reveal) {
  const WipedText text = IsText(value) ? value.text : CompactJson(value);
  std::string shown = Printable(text.view(), SIZE_MAX);
  if (Trim(shown) != shown) shown = Concat("\"", shown, "\"");  // The space could not be seen.
  return Concat(sign, Printable(name), "=", MayShow(name, value, reveal) ? shown : kMasked,
                IsText(value) ? "" : "  (not a string)");
}

}  // namespace

std::vector<Change> Compare(const Json& before, const Json& after) {
  std::map<std::string_view, Change> by_name;
  for (const Json& entry : before.children) by_name.emplace(entry.name, Change{entry.name, &entry});
  for (const Json& entry : after.children)
    by_name.emplace(entry.name, Change{entry.name}).first->second.after = &entry;
  std::vector<Change> changes;
  for (const auto& [name, change] : by_name) {
    const bool is_same = change.before != nullptr && change.after != nullptr &&
                         CompactJson(*change.before).view() == CompactJson(*change.after).view();
    if (!is_same) changes.push_back(change);
  }
  return changes;
}

std::string ChangesAsText(const std::vector<Change>& changes, std::string_view before,
                          std::string_view after, bool reveal) {
  if (changes.empty()) return "";
  std::string text = Concat(Paint(Concat("--- ", before), Colour::kBold), "\n",
                            Paint(Concat("+++ ", after), Colour::kBold), "\n");
  for (const Change& change : changes) {
    if (change.before != nullptr)
      text += Paint(Line("-", change.name, *change.before, reveal), Colour::kRed) + "\n";
    if (change.after != nullptr)
      text += Paint(Line("+", change.name, *change.after, reveal), Colour::kGreen) + "\n";
  }
  return text;
}

Json ChangesAsJson(const std::vector<Change>& changes, bool reveal) {
  Json list = Json::Array();
  for (const Change& change : changes) {
    const auto shown = [&](const Json* value) {
      if (value == nullptr || !MayShow(change.name, *value, reveal)) return Json();
      return IsText(*value) ? AsJsonString(value->text.view()) : *value;
    };
    std::string_view kind = change.before == nullptr ? "added" : "changed";
    if (change.after == nullptr) kind = "removed";
    list.Add(Json::Object({{"name", AsJsonString(change.name)},
                           {"change", Json::String(kind)},
                           {"old", shown(change.before)},
                           {"new", shown(change.after)}}));
  }
  return list;
}

}  // namespace env_vault
