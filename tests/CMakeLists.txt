find_package(GTest REQUIRED)
include(GoogleTest)

# Under a sanitizer, a test that starts many processes takes several times as long.
set(test_seconds 180)
if(SANITIZE)
  set(test_seconds 480)
endif()

# add_test_suite(NAME source...) builds NAME_tests. Its tests carry the CTest label NAME.
function(add_test_suite name)
  add_executable(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE test_support GTest::gmock_main)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${name}_tests PRIVATE <gmock/gmock.h> <filesystem> <thread>)
  endif()
  # Optimising GoogleTest's macros takes most of the build and gains nothing.
  target_compile_options(${name}_tests PRIVATE -O0)
  gtest_discover_tests(${name}_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       PROPERTIES LABELS ${name} TIMEOUT ${test_seconds})
endfunction()

add_subdirectory(support)
add_subdirectory(unit)
add_subdirectory(integration)
add_subdirectory(host)
add_subdirectory(cli)
add_subdirectory(faults)
add_subdirectory(real)
add_subdirectory(released)
add_subdirectory(gpu)
add_subdirectory(package)

if(BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
