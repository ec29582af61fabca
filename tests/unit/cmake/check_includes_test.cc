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
  EXPECT_TRUE(MayInclude("vault/logins/a.cc", "\"base/http/url.h\""));
  EXPECT_TRUE(MayInclude("base/http/a.h", "<curl/curl.h>"));
  EXPECT_FALSE(MayInclude("base/http/a.h", "\"settings/settings.h\""));
  EXPECT_FALSE(MayInclude("base/a.cc", "\"../job/load.h\""));
  EXPECT_FALSE(MayInclude("mirror/a.cc", "\"vault/client.h\""));
  EXPECT_FALSE(MayInclude("tools/edit/a.cc", "\"tools/explain/verdict.h\""));
  EXPECT_FALSE(MayInclude("job/a.cc", "<curl/curl.h>"));
  EXPECT_FALSE(MayInclude("new/a.cc", "<string>"));
}

}  // namespace
}  // namespace test_support
