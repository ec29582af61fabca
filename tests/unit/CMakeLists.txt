file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
add_test_suite(unit ${sources})
target_link_libraries(unit_tests PRIVATE env_vault_tools env_vault_plugin CURL::libcurl)
target_compile_definitions(unit_tests PRIVATE SAMPLES_DIR="${CMAKE_CURRENT_SOURCE_DIR}/tools/edit/import/samples")
