// Holds src/secret/parameters.tsv to the names in the real libraries.

#include <gmock/gmock.h>

#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

#include "real/support/peers.h"
#include "support/process.h"

namespace test_support {
namespace {

using Names = std::set<std::string>;

Names NamesPrintedBy(const std::string& script, const std::string& file, const Env& env = {}) {
  const Finished run = RunProcess({"bash", "-o", "pipefail", "-c", script, file}, env);
  EXPECT_EQ(run.status, 0) << run.err;
  std::istringstream lines(run.out);
  return {std::istream_iterator<std::string>(lines), {}};
}

Names NamesIn(const std::string& library) {
  return NamesPrintedBy(
      R"(readelf -W -p .rodata "$0" | LC_ALL=C grep -aoP '\]\s+\K[NR]CCL_[A-Z0-9_]+$')",
      PeerPath(library));
}

// `condition` is awk's, on the table's columns.
Names RowsWhere(const std::string& condition) {
  return NamesPrintedBy("awk '!/^#/ && " + condition + R"( {print $1}' "$0")",
                        SOURCE_DIR "/src/secret/parameters.tsv");
}

TEST(RealParameters, TheTableHasExactlyTheNamesOfEachNccl) {
  for (const std::string peer : {"nccl-v1", "nccl-v2"}) {
    const std::string library = peer + "/lib/libnccl.so.2";
    REQUIRE_PEER(library);
    // The link leads to a file that ends in the version, whose parts all have their usual widths.
    const std::string file = std::filesystem::read_symlink(PeerPath(library));
    const std::string version = '"' + file.substr(file.find(".so.") + 4) + '"';
    std::ostringstream is_within;
    is_within << R"(split($3, seen, "-") == 2 && seen[1] != "" && seen[1] <= )" << version
              << " && seen[2] >= " << version;
    EXPECT_THAT(NamesIn(library), testing::ContainerEq(RowsWhere(is_within.str()))) << file;
  }
}

TEST(RealParameters, LintGoesByEachLibrarysOwnNames) {
  // The newer one has NCCL_P2P in its debug information.
  const Env unknown = {{"nccl-v1", "NCCL_P2P NCCL_CFT_ENABLE "},
                       {"nccl-v2", "NCCL_P2P NCCL_GIN_NCONTEXTS "}};
  for (const auto& [peer, names] : unknown) {
    const std::string library = peer + "/lib/libnccl.so.2";
    REQUIRE_PEER(library);
    const std::string command = BUILD_DIR "/bin/nccl-vault";
    EXPECT_EQ(RunProcess(
                  {"sh", "-c", R"("$0" lint - --nccl "$1" --json | jq -j '.findings[].name + " "')",
                   command, PeerPath(library)},
                  {}, "NCCL_P2P=0\nNCCL_CFT_ENABLE=1\nNCCL_GIN_NCONTEXTS=1\nNCCL_CROSS_NIC=1")
                  .out,
              names);
  }
}

TEST(RealParameters, TheTableHasEveryNameOfRccl) {
  REQUIRE_PEER(kRcclPeer);
  EXPECT_THAT(RowsWhere(R"($4 != "-")"), testing::IsSupersetOf(NamesIn(kRcclPeer)));
}

}  // namespace
}  // namespace test_support
