#include <gmock/gmock.h>

#include "support/process.h"

namespace test_support {
namespace {

bool MayInclude(const std::string& file, const std::string& header) {
  const TempDir source;
  source.Write(file, "#include " + header + "\n");
  const std::string script = SOURCE_DIR "/cmake/CheckIncludes.cmake";
  return RunProcess({CMAKE_PROGRAM, "-DSOURCE=" + source.path(), "-P", script}).status == 0;
}

TEST(CheckIncludes, FailsOnAnIncludeThatPointsTheWrongWay) {
  EXPECT_TRUE(MayInclude("source/vault/logins/a.cc", "\"http/url.h\""));
  EXPECT_TRUE(MayInclude("http/a.h", "<curl/curl.h>"));
  EXPECT_FALSE(MayInclude("http/a.h", "\"settings/settings.h\""));
  EXPECT_FALSE(MayInclude("base/a.cc", "\"../load/load.h\""));
  EXPECT_FALSE(MayInclude("source/cache/a.cc", "\"source/vault/client.h\""));
  EXPECT_FALSE(MayInclude("load/a.cc", "<curl/curl.h>"));
  EXPECT_FALSE(MayInclude("new/a.cc", "<string>"));
}

}  // namespace
}  // namespace test_support
