add_test_suite(released mirror_test.cc records_test.cc released_test.cc transcript.cc)
target_link_libraries(released_tests PRIVATE real_support)
target_compile_definitions(released_tests PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
add_dependencies(released_tests nccl-env-vault nccl-vault old-nccl plugin-host)
