#pragma once

namespace test_support {

// The program of failing_calls.c, and its own exit statuses.
inline constexpr char kFailingCalls[] = BUILD_DIR "/bin/failing-calls";
inline constexpr int kNoSeccomp = 98;
inline constexpr int kNoSuchCall = 99;

}  // namespace test_support
