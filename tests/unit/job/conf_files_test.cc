#include "job/conf_files.h"

#include <sys/stat.h>

#include <filesystem>

#include "job/fallback.h"
#include "support/fakes.h"
#include "support/temp_dir.h"

namespace env_vault {
namespace {

class ConfFilesTest : public testing::Test {
 protected:
  // Each of these files sets a variable that has its name.
  void Create(std::initializer_list<std::string> files) const {
    for (const std::string& file : files) folder.Write(file, file + "=1\n");
  }

  ConfFiles Read(const JobLibrary& library, const Env& changes = {}) const {
    const Env env = With({{"HOME", folder.Path("home")}}, changes);
    const ConfFolders folders{[&] { return folder.Path("database"); }, folder.Path("etc")};
    ConfFiles files = ReadConfFiles(env, library, folders);
    for (const std::string& warning : WarnOfFilesPassedOver(files, env, library, folders))
      files.warnings.push_back(warning);
    return files;
  }

  std::string FilesRead(const JobLibrary& library, const Env& changes = {}) const {
    std::string names;
    for (const Environment& file : Read(library, changes).contents) {
      for (const auto& [name, value] : file) names += name + " ";
    }
    return names;
  }

  const JobLibrary unknown{};
  const JobLibrary recent{Library::kNccl, 23003};
  const JobLibrary older{Library::kNccl, 23002};
  test_support::TempDir folder;
};

TEST_F(ConfFilesTest, EachLibraryHasItsOwn) {
  Create({"home/.nccl.conf", "database/.nccl.conf", "etc/nccl.conf", "home/.rccl.conf",
          "database/.rccl.conf", "etc/rccl.conf", "named"});
  EXPECT_EQ(FilesRead(recent), "home/.nccl.conf etc/nccl.conf ");
  EXPECT_EQ(FilesRead(recent, {{"HOME", "/nowhere"}}), "etc/nccl.conf ");
  EXPECT_EQ(FilesRead(older), "database/.nccl.conf etc/nccl.conf ");
  EXPECT_EQ(FilesRead({Library::kRccl, 23004}), "home/.rccl.conf etc/rccl.conf ");
  const Env named = {{"NCCL_CONF_FILE", folder.Path("named")}};
  EXPECT_EQ(FilesRead(older, named), "named etc/nccl.conf ");
  EXPECT_EQ(FilesRead({Library::kRccl, 22707}, named), "named etc/rccl.conf ");
  EXPECT_EQ(FilesRead({Library::kRccl, 21304}, named), "database/.rccl.conf etc/rccl.conf ");
}

TEST_F(ConfFilesTest, WithNoLibraryTheNewestNcclsComeFirst) {
  Create({"home/.rccl.conf", "etc/rccl.conf"});
  EXPECT_EQ(FilesRead(unknown), "home/.rccl.conf etc/rccl.conf ");
  Create({"database/.nccl.conf"});
  EXPECT_EQ(FilesRead(unknown), "database/.nccl.conf ");
  Create({"home/.nccl.conf"});
  EXPECT_EQ(FilesRead(unknown), "home/.nccl.conf ");
  EXPECT_THAT(Read(unknown).warnings, testing::IsEmpty());
}

TEST_F(ConfFilesTest, WarnsOfAPassedOverFileOnlyIfItSetsThePluginDifferently) {
  folder.Write("home/.nccl.conf", "NCCL_ENV_VAULT_PATH=a/b\nNCCL_ALGO=Ring\n");
  folder.Write("etc/rccl.conf", "NCCL_ENV_VAULT_PATH=a/b\nNCCL_ALGO=Tree\n");
  const std::string other = folder.Write("database/.nccl.conf", "NCCL_ENV_VAULT_PATH=c/d\n");
  EXPECT_THAT(Read(unknown).warnings,
              ElementsAre(HasSubstr(other + "\", which sets NCCL_ENV_VAULT_PATH differently")));
  EXPECT_THAT(Read(unknown, {{"NCCL_ENV_VAULT_PATH", "e/f"}}).warnings, testing::IsEmpty());
}

TEST_F(ConfFilesTest, LinesEndWhereTheLibraryEndsThem) {
  const Env named = {
      {"NCCL_CONF_FILE", folder.Write("conf", "A=1\r\n#" + std::string(4094, 'x') + "B=2\n")}};
  EXPECT_EQ(Read(recent, named).contents.front(), (Env{{"A", "1"}, {"B", "2"}}));
  EXPECT_EQ(Read(older, named).contents.front(), (Env{{"A", "1\r"}}));
}

TEST_F(ConfFilesTest, AFileThatIsNoSmallTextGivesOneLine) {
  ASSERT_EQ(mkfifo(folder.Path("fifo").c_str(), 0600), 0);
  std::filesystem::resize_file(folder.Write("huge", ""), 1ULL << 34);
  const Env causes = {{folder.Path("fifo"), "FIFO"},
                      {"/dev/zero", "a device"},
                      {folder.Path("huge"), "larger than"},
                      {folder.Write("binary", std::string("\177ELF\0\0=\n", 8)), "is binary"},
                      {folder.Write("marked", "\ufeffA=1\n"), "byte order mark"}};
  for (const auto& [file, cause] : causes) {
    EXPECT_THAT(Read(unknown, {{"NCCL_CONF_FILE", file}}).warnings,
                ElementsAre(testing::AllOf(HasSubstr(file), HasSubstr(cause))));
  }
  EXPECT_THAT(Read(unknown, {{"NCCL_CONF_FILE", "/dev/null"}}).warnings, testing::IsEmpty());
}

TEST_F(ConfFilesTest, AFallbackIsKeptApartButAUsersCopyOfItIsTheirOwn) {
  const std::string text = WithFallback("A=own\n", "secret/nccl@1", "B=1\n") + "C=appended\n";
  folder.Write("etc/nccl.conf", text);
  folder.Write("home/.nccl.conf", text);
  const Env fallback = {{"NCCL_ENV_VAULT_FALLBACK", "secret/nccl@1"}, {"B", "1"}};
  const Env own = {{"A", "own"}, {"C", "appended"}};
  for (const Env& env : {Env{}, Env{{"NCCL_CONF_FILE", folder.Write("copy", text)}}}) {
    const ConfFiles files = Read({}, env);
    EXPECT_EQ(files.contents, (std::vector{With(own, fallback), own}));
    EXPECT_EQ(files.fallback, fallback);
  }
  EXPECT_EQ(Read({}, {{"NCCL_CONF_FILE", folder.Path("etc/nccl.conf")}}).contents[0], own);
}

TEST_F(ConfFilesTest, TheUserDatabaseIsNotAskedForALibraryThatDoesNotAskIt) {
  int asked = 0;
  const ConfFolders folders{[&] { return std::to_string(++asked); }, folder.Path("etc")};
  ReadConfFiles({}, recent, folders);
  EXPECT_EQ(asked, 0);
  ReadConfFiles({}, older, folders);
  EXPECT_EQ(asked, 1);
}

}  // namespace
}  // namespace env_vault
