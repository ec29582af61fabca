#include "job/stage.h"

#include <algorithm>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "settings/parsers.h"
#include "vault/cache/cache_folder.h"
#include "vault/cache/shared_read.h"

namespace env_vault {
namespace {

constexpr char kReadFile[] = "/read";
constexpr char kSettingsFile[] = "/settings";  // Written last.

Error CannotUse(const std::string& folder, const std::string& cause) {
  return BadSetting(Concat("cannot use what the pod's init container left in ", QuotedPath(folder),
                           " (", cause, ")"));
}

Error AsksForOtherData(std::string_view what) {
  return BadSetting(Concat(what, " is not what the pod's init container read; change the ",
                           "annotation ", kPathAnnotation, " instead"));
}

// The pod's containers may each run as another user.
Status WriteForAll(const std::string& path, std::string_view bytes) {
  const std::string draft = path + ".draft";
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  Status status = file.valid() ? WriteAll(file.get(), bytes) : LastSystemError();
  if (status.ok() && rename(draft.c_str(), path.c_str()) != 0) status = LastSystemError();
  return status;
}

Result<Environment> ReadSettings(const std::string& folder, const Environment& own) {
  const Result<WipedText> text = ReadFile(folder + kSettingsFile, kMaxEnvironBytes);
  if (!text.ok()) return CannotUse(folder, text.error().message);
  Environment staged = Unpack(text->view());
  for (const char* name : {kPathName, kMountName, kAsOfName}) {
    if (!TextOf(own, name).empty() && TextOf(own, name) != TextOf(staged, name))
      return AsksForOtherData(name);
  }
  return staged;
}

class StageSource : public Source {
 public:
  StageSource(const Settings& settings, const Clock& clock) : settings_(settings), clock_(clock) {}

  Result<Snapshot> Fetch() override {
    const Result<WipedText> text = ReadFile(settings_.stage + kReadFile, kMaxCacheFileBytes);
    if (!text.ok()) return CannotUse(settings_.stage, text.error().message);
    std::optional<SharedRead> read = DecodeSharedRead(text->view());
    if (!read || !read->outcome.ok()) return CannotUse(settings_.stage, "it is damaged");
    const auto allows = [](const SecretPath& wanted, const SecretPath& had) {
      return wanted.path == had.path && (wanted.version == 0 || wanted.version == had.version);
    };
    if (!std::ranges::equal(settings_.kv.paths, read->outcome->Paths(), allows))
      return AsksForOtherData("the pin " + Printable(FormatSecretPaths(settings_.kv.paths)));
    read->outcome->cache_age = std::max(clock_.Now() - read->time, Duration());
    return std::move(read->outcome);
  }

 private:
  const Settings& settings_;
  const Clock& clock_;
};

}  // namespace

bool IsStaged(const std::string& folder) {
  return access((folder + kSettingsFile).c_str(), F_OK) == 0;
}

Status WriteStage(const std::string& folder, const Environment& environment,
                  const Snapshot& snapshot) {
  Environment settings;
  for (const Setting& setting : AllSettings()) {
    const std::string_view value = TextOf(environment, setting.name);
    if (!setting.IsBorrowed() && setting.kind == Setting::kPlain && !value.empty())
      settings.emplace(setting.name, value);
  }
  const SharedRead read{.time = system_clock.Now(), .outcome = snapshot};
  const Status written = WriteForAll(folder + kReadFile, EncodeSharedRead(read).view());
  return written.ok() ? WriteForAll(folder + kSettingsFile, Pack(settings)) : written;
}

ParsedSettings ParseSettingsOverStage(const Environment& environment, Tracker& tracker,
                                      Purpose purpose) {
  const std::string folder(TextOf(environment, kStageName));
  if (folder.empty() || IsNone(folder) || purpose == Purpose::kChange)
    return ParseSettings(environment, tracker, purpose);
  const Result<Environment> staged = ReadSettings(folder, environment);
  Environment all = environment;
  for (const auto& [name, value] : staged.ok() ? *staged : Environment()) {
    if (TextOf(all, name).empty()) all[name] = value;
  }
  ParsedSettings parsed = ParseSettings(all, tracker, purpose);
  parsed.settings.required = true;
  // The user's facts add to the node's.
  const Result<Facts> facts =
      staged.ok() ? ParseFacts(TextOf(*staged, kFactsName)) : staged.error();
  if (facts.ok()) {
    AddFacts(*facts, parsed.settings.facts);
  } else if (parsed.status.ok()) {
    parsed.status = facts.error();
  }
  return parsed;
}

std::unique_ptr<Source> OpenStage(const Settings& settings, const Clock& clock) {
  return std::make_unique<StageSource>(settings, clock);
}

}  // namespace env_vault
