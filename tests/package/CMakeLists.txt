add_executable(exit-host EXCLUDE_FROM_ALL exit_host.c)
target_link_libraries(exit-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})

# Not known to CTest: scripts/test-package runs it, on what it has unpacked and installed.
add_executable(package_tests EXCLUDE_FROM_ALL package_test.cc)
target_link_libraries(package_tests PRIVATE real_support GTest::gmock_main)
target_compile_options(package_tests PRIVATE -O0)
add_dependencies(package_tests exit-host exiting-host nccl-host plugin-host)
