#include <sys/stat.h>

#include <filesystem>

#include "base/console.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/conf_files.h"
#include "job/fallback.h"
#include "launch/print.h"
#include "mirror/mirror.h"
#include "tools/commands.h"

namespace env_vault {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSystemFiles[] = {"/etc/nccl.conf", "/etc/rccl.conf"};

Environment SettingsIn(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return ParseConfFile(SplitOffFallback(text).own);
}

// The result must not depend on who runs the command. Only Vault's own variables, such as a token,
// may come from outside the file.
Job JobOf(const Environment& file) {
  Job job{.environment = file, .conf_files = {file}};
  for (const auto& [name, value] : CopyProcessEnvironment()) {
    const Setting* setting = FindSetting(name);
    if (setting != nullptr && setting->IsBorrowed()) job.environment.emplace(name, value);
  }
  return job;
}

Result<WipedText> FallbackLines(const LoadResult& load) {
  // A line above the fallback wins by its place, so the secret is resolved against no variable.
  const Variables none;
  const Result<Resolution> resolution = Resolve(*load.snapshot, load.settings, none, load.node);
  RETURN_IF_ERROR(resolution);
  if (!resolution->need_hardware.empty())
    return BadSetting(NeedsHardware(load.node, resolution->need_hardware));
  std::vector<VariableChange> lines;
  for (const Answer& answer : resolution->answers) {
    if (!answer.value || !IsTuning(answer.name, load.settings.exports)) continue;
    if (HoldsCredential(*answer.value))
      return BadSetting(
          Concat("entry ", Quoted(answer.name), " holds a token or a key; remove it"));
    if (const std::string why = WhyNotInConfFile(*answer.value); !why.empty())
      return BadSetting(Concat("entry ", Quoted(answer.name), " ", why, "; change it"));
    lines.push_back({answer.name, std::string(*answer.value)});
  }
  return ForConfFile(lines);
}

Status ReplaceKeepingOwner(const fs::path& path, std::string_view before, std::string_view after) {
  const auto finish = [&](int draft) -> Status {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || fchown(draft, status.st_uid, status.st_gid) != 0 ||
        fchmod(draft, status.st_mode & ALLPERMS) != 0)
      return LastSystemError();
    // Reading the secret may have taken a while.
    const Result<WipedText> now = ReadFile(path, kMaxConfFileBytes);
    if (now.ok() && now->view() == before) return Ok();
    return Error{ErrorKind::kSystem, "it was changed meanwhile; try again"};
  };
  // Two commands at once must not share a draft.
  const fs::path draft = path.parent_path() / Concat(".", path.filename().native(), ".", getpid());
  return ReplaceFile({path, draft, 0600}, after, finish);
}

Status Refresh(const std::string& file, std::string_view text) {
  if (Contains(text, {"\0", 1})) return BadSetting("it is binary, or UTF-16; save it as UTF-8");
  ConfParts parts = SplitOffFallback(text);
  if (parts.is_torn) {
    return BadSetting(Concat("its fallback has lost the line ", kFallbackName,
                             " or the last comment; remove what is left of the fallback"));
  }
  if (text.starts_with(kByteOrderMark))
    SayProgress(QuotedPath(file) + " has a byte order mark, so NCCL misreads its first line", true);
  const LoadResult load = Load(JobOf(SettingsIn(text)), {.listener = SayProgress});
  if (!load.snapshot.ok()) return load.Failure();
  const Result<WipedText> lines = FallbackLines(load);
  RETURN_IF_ERROR(lines);

  const std::string versions = Printable(FormatSecretPaths(load.snapshot->Paths()), SIZE_MAX);
  const std::string fresh = WithFallback(std::move(parts.own), versions, lines->view());
  if (fresh == text) return Ok();
  Status replaced = ReplaceKeepingOwner(fs::canonical(file), text, fresh);
  // The file has changed, so a line that cannot be printed is no failure.
  if (replaced.ok())
    static_cast<void>(Print(Concat("wrote ", versions, " into ", Printable(file, SIZE_MAX), "\n")));
  return replaced;
}

}  // namespace

Status RunRefresh(const std::vector<std::string>& named) {
  std::vector<std::string> files = named;
  if (named.empty()) files.assign(std::begin(kSystemFiles), std::end(kSystemFiles));
  Status status = Ok();
  bool has_work = false;
  for (const std::string& file : files) {
    if (named.empty() && !fs::exists(file)) continue;
    const Result<WipedText> text = ReadFile(file, kMaxConfFileBytes);
    if (named.empty() && text.ok() && !NamesMirror(SettingsIn(text->view()))) continue;
    has_work = true;
    const Status done = text.ok() ? Refresh(file, text->view()) : text.error();
    if (done.ok()) continue;
    if (!status.ok()) Say(status.error().message);
    status = Error{done.error().kind,
                   Concat("cannot refresh ", QuotedPath(file), ": ", done.error().message)};
  }
  if (!has_work) Say(Concat("neither ", Join(kSystemFiles, " nor "), " names a mirror"));
  return status;
}

}  // namespace env_vault
