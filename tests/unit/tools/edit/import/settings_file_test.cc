#include "tools/edit/import/settings_file.h"

#include "base/json.h"
#include "base/text.h"
#include "base/unicode.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

using ImportCases = std::vector<std::pair<std::string, Env>>;
using RejectionCases = std::vector<std::pair<std::string, std::string>>;

Env Imported(std::string_view bytes, std::string_view file_name = "") {
  const FileResult<Payload> payload = ImportSettings(bytes, file_name);
  if (!payload.ok()) return {{"rejected", payload.error().problem}};
  Env entries;
  for (const Entry& entry : payload->entries()) entries[entry.name] = entry.value.view();
  return entries;
}

void ExpectImports(const ImportCases& cases) {
  for (const auto& [text, entries] : cases) EXPECT_EQ(Imported(text), entries) << text;
}

// The cases write `hush` where a value stands.
void ExpectRejections(const RejectionCases& cases) {
  for (const auto& [text, cause] : cases) {
    const FileResult<Payload> payload = ImportSettings(text, "");
    const Status status = payload.ok() ? Ok() : payload.error().AsError();
    EXPECT_THAT(status, FailsWith(ErrorKind::kPayload, cause)) << text.substr(0, 99);
    EXPECT_THAT(status, Not(FailsWith(ErrorKind::kPayload, "hush")));
  }
}

std::string Sample(std::string_view name) {
  return test_support::ReadWholeFile(Concat(SAMPLES_DIR "/", name));
}

std::string WithLineEnds(std::string_view text, std::string_view end) {
  std::string out;
  for (const char byte : text) {
    if (byte != '\r') out += byte == '\n' ? std::string(end) : std::string(1, byte);
  }
  return out;
}

std::string AsciiAsUtf16(std::string_view text, bool big_endian) {
  std::string out;
  for (const char byte : text) {
    out += big_endian ? std::string{'\0', byte} : std::string{byte, '\0'};
  }
  return out;
}

TEST(Import, SamplesReadAlikeHoweverTheyAreSaved) {
  for (const std::string name :
       {"site.conf", "profile.sh", "windows.env", "typed.json", "quoted-pair.sh"}) {
    const Result<Json> json = ParseJson(Sample(name + ".expected.json"));
    Env expected;
    for (const Json& entry : json->children) expected[entry.name] = entry.AsString();
    const std::string text(DecodeText(Sample(name)).view());
    const std::string little = AsciiAsUtf16(text, false);
    const std::string big = AsciiAsUtf16(text, true);
    for (const std::string& bytes :
         {Sample(name), "\xef\xbb\xbf" + text, WithLineEnds(text, "\r\n"), WithLineEnds(text, "\r"),
          WithLineEnds(text, "\r\r\n"), WithLineEnds(text, " \t\n\n"), std::string(Trim(text)),
          text + "\x1a", little, big, "\xff\xfe" + little, "\xfe\xff" + big}) {
      EXPECT_EQ(Imported(bytes, name), expected) << bytes;
      EXPECT_EQ(Imported(bytes), expected) << bytes;
    }
  }
}

TEST(Import, SamplesThatAreRejected) {
  ExpectRejections({{Sample("conflict.conf"), "lines 1 and 3 give NCCL_IB_TC different values"},
                    {Sample("expansion.sh"), "line 2: needs a shell"}});
}

TEST(Import, ExportTakesAQuotedPair) {
  ExpectImports({{"export \"A=b c\" 'B=$x=y' \"C\"=d E=",
                  {{"A", "b c"}, {"B", "$x=y"}, {"C", "d"}, {"E", ""}}}});
  ExpectRejections({{"export \"A=$B\"", "needs a shell"},
                    {"export \"A B=c\"", "line 1"},
                    {"export \"A\"", "line 1"},
                    {"\"A=b\"", "line 1"}});
}

TEST(Import, SaysHowToEvaluateWhatItCannotRead) {
  ExpectRejections({{"FROM base\nENV A=1", "a Dockerfile"},
                    {"#%Module1.0\nsetenv A 1", "a module file"},
                    {"setenv(\"A\", \"1\")", "a module file"},
                    {"env:\n  - name: A\n    value: b", "YAML"},
                    {"module load nccl\nexport A=1", "a script"},
                    {"A=$B", "run `nccl-vault import --environment`"}});
  EXPECT_THAT(ImportSettings("A=1\nB", "").error().problem, Not(HasSubstr("--environment")));
}

TEST(Import, AdvisesNoOneToRunAJobScript) {
  for (const char* text :
       {"#PBS -l nodes=2\nA=$B", "export A=1\nB=2 exec /usr/bin/mpirun ./train",
        "export A=1\n./train.sh", "#!/bin/sh\nmodule load nccl\nnohup\tpython3.11 train.py"}) {
    EXPECT_THAT(
        ImportSettings(text, "").error().problem,
        AllOf(HasSubstr("is a job script"), Not(HasSubstr("run")), Not(HasSubstr("source"))));
  }
  EXPECT_THAT(ImportSettings("#!/bin/sh\ncat <<END\nnote: a\nEND", "").error().problem,
              HasSubstr("a script"));
}

TEST(Import, RefusesAValueThatBase64Wrapped) {
  const std::string head = "KEY=" + Join(std::vector<std::string>(19, "aGk9"), "") + "\r\n";
  for (const std::string tail :
       {"hushQQ==", "hushQ0E=", "hush+/Q=", "0hushQ_-=", "hushQUJD\nhushQQ==", "\nhushQ0E="})
    ExpectRejections({{head + tail, "base64 has wrapped"},
                      {Concat("export ", head, tail), "base64 has wrapped"}});
  ExpectRejections({{"A=1\nhushQQ==", "line 2: looks like"}, {head + "QQ==", "base64"}});
  for (const std::string next :
       {"NCCL_NET_PLUGIN=", "DEBUG=", "OMPI_MCA_btl=", "user=me", "http_proxy="})
    EXPECT_THAT(Imported(head + next), SizeIs(2)) << next;
  const std::string key(Trim(head));
  ExpectRejections({{"export " + key + " hushQ0E=", "base64"},
                    {head + "hushQ0E= # new", "base64"},
                    {"export " + key + "\nexport hushQ0E=", "base64"},
                    {"KEY=\nhushQUJDREVGR0hJSktMTU5PUFE=", "base64"}});
  EXPECT_THAT(Imported("A=1\nmode="), SizeIs(2));
}

TEST(Import, KnowsWhatAProfileNeverExports) {
  for (const auto& [text, expected] : Env{{"export A=1\nB=2 C=3\nexport C", "B"},
                                          {"set -ea\nA=1\nset +o allexport\nB=2", "B"},
                                          {"export A=1\n[tag:a]\nA=2", ""},
                                          {"#!/bin/sh\nA=1", ""},
                                          {"A='1' B=2", ""}}) {
    Origins origins;
    ASSERT_TRUE(ImportSettings(text, "", &origins).ok());
    std::string unexported;
    for (const auto& [name, origin] : origins) unexported += origin.is_unexported ? name : "";
    EXPECT_EQ(unexported, expected) << text;
  }
}

TEST(Import, AnErrorCarriesItsLineAndCause) {
  for (const std::string line : {"A=$B", "A=\"`b`\"", "A=~", "A=''a;b", "A='a' b"}) {
    const FileError error = ImportSettings("Z=1\n" + line, "").error();
    EXPECT_EQ(error.line, 2U) << line;
    EXPECT_TRUE(error.needs_shell) << line;
  }
  EXPECT_FALSE(ImportSettings("A='a", "").error().needs_shell);
  const FileError conflict = ImportSettings("\nA=1\nA=2", "").error();
  EXPECT_EQ(conflict.line, 2U);
  EXPECT_THAT(conflict.AsError().message, testing::StartsWith("lines 2 and 3 give A"));
  EXPECT_EQ(ImportSettings("{\n\"A\" 1}", "").error().line, 2U);
  EXPECT_EQ(ImportSettings("{\"A\":" + std::string(kMaxJsonDepth, '['), "").error().line, 0U);
}

TEST(Import, PlainLines) {
  ExpectImports({
      {"A=AWS Libfabric\nB==x\nC=a;b:c", {{"A", "AWS Libfabric"}, {"B", "=x"}, {"C", "a;b:c"}}},
      {"A=h?a=1&b=2\nB=a~b\nC=x{0,1}", {{"A", "h?a=1&b=2"}, {"B", "a~b"}, {"C", "x{0,1}"}}},
      {"A=1 # it's $x\nB=#1\nC= # no\nD=a#b", {{"A", "1"}, {"B", "#1"}, {"C", ""}, {"D", "a#b"}}},
      {"\tA\t= =x \nB = ' b ' # c\nC=\"c\"", {{"A", "=x"}, {"B", " b "}, {"C", "c"}}},
      {"A=a,\\\r\nb\r\nB=\\\n  c", {{"A", "a,b"}, {"B", "c"}}},
      {"A='1' B=2", {{"A", "1"}, {"B", "2"}}},
      {"# caf\xe9 \\\n; B=1\n// C=1\nA=1\n\ufeffA=1", {{"A", "1"}}},
      {"export=1\nset=2\nexported=3", {{"export", "1"}, {"set", "2"}, {"exported", "3"}}},
  });
}

TEST(Import, PlainLinesThatAShellWouldReadDifferently) {
  for (const std::string value :
       {"hush B=2",    " B=hush",          "hush;B=2",   "hush;",  "hush; export A", "hush && b",
        "hush ; note", "hush // note",     "$hush",      "`hush`", "~/hush",         "a:~/hush",
        "(hush b)",    "hush's",           "hush\\b",    "hush\\", "\"hush\" b",     "\"hush\\n\"",
        "'hush",       "\u201chush\u201d", "hush\u00a0", "hush\b"}) {
    ExpectRejections({{"Z=1\r\n\r\nA=" + value, "line 3: "}});
  }
  ExpectRejections({{"A=hush,\\\n  b", "line 2: continues a value"}});
}

TEST(Import, ShellLines) {
  ExpectImports({
      {"export A=1 \\\n  B=2\nC=3 D=", {{"A", "1"}, {"B", "2"}, {"C", "3"}, {"D", ""}}},
      {"export A\nA=1\nB=2\nexport A B", {{"A", "1"}, {"B", "2"}}},
      {"set -euo pipefail\nset -a # all\nA=1 B=2\nset +o allexport", {{"A", "1"}, {"B", "2"}}},
      {"declare -x A=\"\\$x \\\"y\\\"\"", {{"A", "$x \"y\""}}},
      {"export A='$(x) `y` ~;'\\''z'", {{"A", "$(x) `y` ~;'z"}}},
      {"export A='a\r\nb\r'\n", {{"A", "a\r\nb\r"}}},
      {"export A='a\r\nb'\r\n", {{"A", "a\nb"}}},
  });
}

TEST(Import, ShellLinesThatNeedAShell) {
  for (const std::string line :
       {"A=hush;b",    "A=hush|b",         "A=hush&",       "A=hush>b",
        "A=\"$hush\"", "A=$'hush'",        "A=~hush",       "export A=hush{0,1}",
        "A=a hush",    "export A=a hush",  "export hush",   "export -n Z",
        "A = hush",    "export Z =hush",   "A+=hush",       "A=hush\\ ",
        "unset Z",     "module load hush", "if true; then", ". hush",
        "set -- hush", "set -n",           "set -a; A=hush"}) {
    ExpectRejections({{"export Z='a\nb'\n" + line + "\n", "line 3: "}});
  }
}

TEST(Import, AFileNameSettlesWhatStdinLeavesOpen) {
  EXPECT_EQ(Imported("A=1 B=2", "site.sh"), (Env{{"A", "1"}, {"B", "2"}}));
  EXPECT_EQ(Imported("#!/bin/sh\nA=1 B=2"), (Env{{"A", "1"}, {"B", "2"}}));
  EXPECT_THAT(ImportSettings("A=a;b", "site.sh").error().problem, HasSubstr("needs a shell"));
}

TEST(Import, JsonNumbersAreExact) {
  const Env numbers = {
      {"true", "1"},    {"false", "0"},       {"8.388608e+06", "8388608"},
      {"4.0", "4"},     {"-1", "-1"},         {"-0.0", "0"},
      {"1E3", "1000"},  {"0.08e2", "8"},      {"1200e-2", "12"},
      {"2.10", "2.10"}, {"-15e-3", "-0.015"}, {"1.8446744073709551615e19", "18446744073709551615"}};
  for (const auto& [written, text] : numbers) {
    ExpectImports({{"{\"A\":" + written + "}", {{"A", text}}}});
  }
  for (const std::string exact : {"9007199254740993", "-123456789012345678901234567890123456789"})
    ExpectImports(
        {{"{\"A\":" + exact + "}", {{"A", exact}}}, {"{\"A\":" + exact + ".0}", {{"A", exact}}}});
  ExpectRejections({{R"({"A":1.23456789012345678901234567890123456789e38})", "would be rounded"},
                    {R"({"A":1e-99999})", "out of range"}});
}

TEST(Import, VaultReplies) {
  ExpectImports({
      {R"({"request_id":"r","data":{"A":"a\u0026b"},"warnings":null})", {{"A", "a&b"}}},
      {R"({"request_id":"r","data":{"data":{"A":1},"metadata":{"version":7}}})", {{"A", "1"}}},
      {R"({"data":{"A":"1"},"metadata":{}})", {{"A", "1"}}},
      {R"({"request_id":"r","data":{"data":"d","metadata":"m"}})",
       {{"data", "d"}, {"metadata", "m"}}},
      {R"({"request_id":"r","data":"d"})", {{"request_id", "r"}, {"data", "d"}}},
  });
  ExpectRejections({{R"({"request_id":"r","data":{"data":null,"metadata":{}}})", "is deleted"},
                    {R"({"A":"1","request_id":"r","data":{"B":"2"}})", "\"data\" is an object"}});
}

TEST(Import, BadJson) {
  ExpectImports({{R"({"A":1,"A":"1"})", {{"A", "1"}}}});
  ExpectRejections({{R"({"A":"hush","A":"b"})", "\"A\" is given twice"},
                    {R"({"A":null})", "\"A\" is null"},
                    {R"({"A":["hush"]})", "\"A\" is an array"},
                    {R"({"A":{}})", "\"A\" is an object"},
                    {R"({"A":1e-999})", "\"A\" is a number out of range"},
                    {R"({"A B":"hush"})", "\"A B\" is no variable name"},
                    {R"({"A":"hush\u0000"})", "NUL"},
                    {R"([{"A":"hush"}])", "JSON array"},
                    {"{\n\"A\":\"hush\"\n\"B\":1}", "line 3: the file is not valid JSON"}});
}

TEST(Import, BadFiles) {
  std::string most;
  for (size_t index = 0; index < kMaxEntries; ++index) most += Concat("A", index, "=hush\n");
  EXPECT_THAT(Imported(most + most), SizeIs(kMaxEntries));
  ExpectRejections({{"", "no settings"},
                    {"# A=1\n\n", "no settings"},
                    {"{}", "no settings"},
                    {"\177ELF\2\1\0\0"s, "binary"},
                    {"A=hush\0\n"s, "binary"},
                    {"A=1\n" + std::string(kMaxImportBytes, '\n'), "larger than"},
                    {"A=1\n1A=hush", "line 2: is not NAME=value"},
                    {"// hush\n{}", "line 2: starts JSON"},
                    {"```json\n{}\n```", "line 1: is a Markdown code fence"},
                    {"\x1b[32mA=hush", "line 1: has a terminal's colour codes"},
                    {"[hush]\nA=1", "line 1: is not NAME=value"},
                    {"export A=hush A=b", "line 1 gives A different values"},
                    {"A=hush\xe9", "line 1: the value of entry \"A\" is not valid UTF-8"},
                    {"A=" + std::string(kMaxValueBytes + 1, 'x'), "line 1: the value of entry"},
                    {most + "B=hush", "line 257: the secret has more than 256"}});
}

}  // namespace
}  // namespace env_vault
