#include "base/console.h"

#include <csignal>
#include <cstdlib>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

// A closed pipe is an error like any other. The action is put back because `exec` passes it on.
Status WriteWithoutSignal(int descriptor, std::string_view text) {
  const auto action = signal(SIGPIPE, SIG_IGN);
  Status status = WriteAll(descriptor, text);
  signal(SIGPIPE, action);
  return status;
}

// JSON need not escape DEL and the C1 controls, but a terminal obeys them.
Status PrintJsonText(std::string_view rest) {
  WipedText escaped;
  while (!rest.empty()) {
    const bool is_c1 = rest.substr(0, 2) >= "\xc2\x80" && rest.substr(0, 2) <= "\xc2\x9f";
    rest.remove_prefix(is_c1 ? 1 : 0);
    is_c1 || rest[0] == '\x7f' ? escaped.Append("\\u00").Append(Hex(rest.substr(0, 1)))
                               : escaped.Append(rest[0]);
    rest.remove_prefix(1);
  }
  return Print(escaped.view());
}

}  // namespace

Status Print(std::string_view text) {
  const Status written = WriteWithoutSignal(STDOUT_FILENO, text);
  if (written.ok()) return Ok();
  return Error{ErrorKind::kSystem, "cannot write to stdout: " + written.error().message};
}

Status Print(const Json& json) { return PrintJsonText(IndentedJson(json).view()); }

Status PrintOnOneLine(const Json& json) {
  return PrintJsonText(CompactJson(json).Append('\n').view());
}

void Say(std::string_view line) {
  static_cast<void>(WriteWithoutSignal(STDERR_FILENO, Concat("nccl-vault: ", line, "\n")));
}

void SayProgress(const std::string& line, bool is_warning) {
  Say(is_warning ? "warning: " + line : line);
}

void SayLeftOut(const std::vector<std::string_view>& names, std::string_view reason) {
  if (!names.empty())
    Say(Concat("left out ", Printable(Join(names, ", "), SIZE_MAX), ": ", reason));
}

std::string AlignColumns(std::vector<std::vector<std::string>> rows) {
  for (size_t column = 0; column + 1 < rows.front().size(); ++column) {
    size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row[column].size());
    for (auto& row : rows) row[column].resize(width, ' ');
  }
  std::string text;
  for (const auto& row : rows) text += Join(row, "  ") + "\n";
  return text;
}

std::string Paint(std::string_view text, Colour colour) {
  if (isatty(STDOUT_FILENO) == 0 || !ProcessVariable("NO_COLOR").empty() ||
      ProcessVariable("TERM") == "dumb") {
    return std::string(text);
  }
  return Concat("\x1b[", static_cast<int>(colour), "m", text, "\x1b[0m");
}

void ReserveStandardDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
  }
}

}  // namespace env_vault
