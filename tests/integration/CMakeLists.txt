add_test_suite(integration
  cache_test.cc
  kv_test.cc
  layers_test.cc
  login_test.cc
  payload_test.cc
  reply_test.cc
  settings_test.cc
  tls_test.cc
)
target_link_libraries(integration_tests PRIVATE env_vault_job mock_vault CURL::libcurl OpenSSL::Crypto)
