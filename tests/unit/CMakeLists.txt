add_test_suite(unit
  base_test.cc
  cache_test.cc
  client_test.cc
  credential_test.cc
  findings_test.cc
  http_test.cc
  import_shell_test.cc
  import_test.cc
  json_test.cc
  log_test.cc
  property_test.cc
  settings_test.cc
  table_test.cc
)
target_link_libraries(unit_tests PRIVATE env_vault_check env_vault_import env_vault_plugin
                                         CURL::libcurl)
target_compile_definitions(unit_tests PRIVATE SAMPLES_DIR="${CMAKE_CURRENT_SOURCE_DIR}/samples")
