add_library(fault-shim MODULE fault_shim.c)
# It is loaded ahead of a sanitizer's runtime, and so must not call it.
target_compile_options(fault-shim PRIVATE -fno-sanitize=all)
target_link_options(fault-shim PRIVATE -fno-sanitize=all)

add_test_suite(faults cache_test.cc)
target_link_libraries(faults_tests PRIVATE mock_vault nccl_abi)
add_dependencies(faults_tests fault-shim nccl-env-vault plugin-host)
