// Seeded tests of import against a real sh.
#include <random>

#include "base/text.h"
#include "support/fakes.h"
#include "tools/edit/import/settings_file.h"

namespace env_vault {
namespace {

std::string Choose(std::mt19937& random, const std::vector<std::string>& choices) {
  return choices[random() % choices.size()];
}

// No piece spells a command or a redirection, whatever import lets through.
std::string AwkwardText(std::mt19937& random, size_t most_pieces) {
  std::string text;
  for (size_t count = random() % (most_pieces + 1); count > 0; --count) {
    text += Choose(random, {"q0", "q1", ",",  ":", "=", "^",      "/q",      "*",    "#",
                            " #", " ",  "\t", "~", "'", "\"",     "\\",      "\\\\", "\\\n",
                            "\n", "$",  "$Q", "`", ";", "\u00e9", "{q0,q1}", " D=",  "!"});
  }
  return text;
}

std::string GeneratedProfile(std::mt19937& random) {
  std::string profile = "#!/bin/sh\n";
  for (const std::string name : {"A", "B", "C"}) {
    profile += Choose(random, {"export ", "", "\texport \\\n ", "set -a\n"});
    profile += name + "=";
    for (size_t parts = random() % 3; parts > 0; --parts) {
      const std::string quote = Choose(random, {"", "'", "\""});
      profile += Concat(quote, AwkwardText(random, 3), quote);
    }
    profile += Choose(random, {"\n", "\n", " # q's \\\n", " ", "\nexport " + name + "\n"});
  }
  return profile + "\n";
}

TEST(ImportAgainstSh, AnAcceptedProfileHasTheValuesThatShGives) {
  constexpr int kProfiles = 300;
  std::mt19937 random(1);
  const TempDir folder;
  int accepted = 0;
  for (int tries = 0; accepted < kProfiles && tries < 20 * kProfiles; ++tries) {
    const std::string profile = GeneratedProfile(random);
    const FileResult<Payload> payload = ImportSettings(profile, "");
    if (!payload.ok()) continue;
    ++accepted;
    std::string expected;
    for (const std::string_view name : {"A", "B", "C", "D"}) {
      const Entry* entry = payload->Find(name);
      expected += Concat("<", entry == nullptr ? "unset" : entry->value.view(), ">");
    }
    const test_support::Finished shell = test_support::RunProcess(
        {"/bin/sh", "-c",
         R"(. "$0"; printf '<%s>' "${A-unset}" "${B-unset}" "${C-unset}" "${D-unset}")",
         folder.Write("profile", profile)});
    ASSERT_EQ(shell.out, expected) << profile;
    ASSERT_EQ(shell.err, "") << profile;
  }
  EXPECT_EQ(accepted, kProfiles);
}

TEST(ImportAgainstSh, WhatEnvPrintsComesBackExactly) {
  std::mt19937 random(2);
  for (int round = 0; round < 1000; ++round) {
    std::vector<std::string> values;
    std::string script;
    for (const std::string_view name : {"A", "B"}) {
      std::string value = AwkwardText(random, 5);
      value += Choose(random, {"", "\r", "\r\n", "\x1a", "\ufeff", "\nexport C=1\n", "$(q)"});
      value += AwkwardText(random, 2);
      script += Concat("export ", name, "='");
      for (const char byte : value) script += byte == '\'' ? "'\\''"s : std::string(1, byte);
      script += "'\n";
      values.push_back(value);
    }
    const FileResult<Payload> payload = ImportSettings(script, "");
    ASSERT_TRUE(payload.ok()) << payload.error().problem << script;
    std::vector<std::string> imported;
    for (const Entry& entry : payload->entries()) imported.emplace_back(entry.value.view());
    ASSERT_EQ(imported, values);
  }
}

}  // namespace
}  // namespace env_vault
