#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "tools/commands.h"
#include "tools/edit/difference.h"
#include "tools/edit/stored_secret.h"

namespace env_vault {
namespace {

Status ListVersions(StoredSecret& secret, const ChangeOptions& options) {
  Version version = secret.newest();
  if (version.number == 0)
    return Error{ErrorKind::kNotFound,
                 Concat("there is no secret ", Printable(secret.path()), "; check the path")};
  std::map<int64_t, std::string> writers = secret.ReadWriters();
  Json versions = Json::Array();
  std::string text;
  for (int64_t listed = 0; listed < options.count && version.state != Version::kMissing; ++listed) {
    Result<Version> older = version.number == 1 ? Version() : secret.Read(version.number - 1);
    if (!older.ok())
      return Error{older.error().kind,
                   Concat("could not read the version before ", secret.Describe(version), ": ",
                          older.error().message)};
    // What a deleted version held is not known.
    std::vector<Change> changes;
    if (version.state == Version::kLive) changes = Compare(older->entries, version.entries);
    const std::string& writer = writers[version.number];
    text += Concat(
        text.empty() ? "" : "\n", Paint(secret.Describe(version), Colour::kYellow), "  ",
        Printable(version.time), writer.empty() ? "" : "  by " + Printable(writer), "\n",
        ChangesAsText(changes, secret.Describe(*older), secret.Describe(version), options.reveal));
    versions.Add(Json::Object({{"version", Json::Number(version.number)},
                               {"time", Json::String(version.time)},
                               {"by", StringOrNull(writer)},
                               {"state", Json::String(version.StateName())},
                               {"changes", ChangesAsJson(changes, options.reveal)}}));
    version = std::move(*older);
  }
  return options.json
             ? Print(Json::Object({{"path", AsJsonString(secret.path())}, {"versions", versions}}))
             : Print(text);
}

}  // namespace

Status RunHistory(const Job& job, const ChangeOptions& options) {
  return StoredSecret::Open(job, options.path,
                            [&](StoredSecret& secret) { return ListVersions(secret, options); });
}

}  // namespace env_vault
