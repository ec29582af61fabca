add_subdirectory(support)

add_test_suite(real
  contract_test.cc
  mock_vault_test.cc
)
target_link_libraries(real_tests PRIVATE real_support)
add_dependencies(real_tests mock-vault)
