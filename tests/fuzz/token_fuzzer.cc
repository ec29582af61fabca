// A token file's bytes.

#include <sys/mman.h>

#include <algorithm>

#include "base/file.h"
#include "fuzz/fuzz.h"
#include "vault/logins/login.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  const FileDescriptor file(memfd_create("token", 0));
  Require(WriteAll(file.get(), input).ok(), "the file is written");
  Tracker tracker(CheckLine);
  const Result<Credential> token = kTokenLogin.find_credential(
      {.token_file = Concat("/proc/self/fd/", file.get())}, {system_clock, {}}, tracker);
  if (!Passed(token)) return;
  const std::string_view text = token->text.view();
  Require(!text.empty() && text[0] != '{', "it is neither empty nor a wrapped sink");
  Require(
      std::all_of(text.begin(), text.end(), [](char byte) { return byte > ' ' && byte <= '~'; }),
      "it is safe in a header");
}

}  // namespace env_vault
