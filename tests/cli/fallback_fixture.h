#pragma once

#include "cli/mirror_fixture.h"

namespace test_support {

inline constexpr char kFirstComment[] =
    "# nccl-vault refresh writes the lines below. Put your own above them.\n";
inline constexpr char kLastComment[] = "# End of the lines of nccl-vault refresh.\n";

// A node of a site, whose conf file is `conf`.
class SiteNodeTest : public MirrorTest {
 protected:
  SiteNodeTest() { EXPECT_EQ(Sync().status, 0); }

  Finished Refresh(const Env& env = {}) const {
    return RunProcess({kCommand, "refresh", conf}, env);
  }

  static std::string Fallback(int version, const std::string& lines) {
    return kFirstComment + ("NCCL_ENV_VAULT_FALLBACK=secret/nccl@" + std::to_string(version)) +
           "\n" + lines + kLastComment;
  }

  const std::string top = "NCCL_ENV_VAULT_MIRROR=" + mirror + "\nNCCL_ENV_VAULT_PRECEDENCE=env\n";
  const std::string conf = folder.Write("etc/nccl.conf", top);
};

}  // namespace test_support
