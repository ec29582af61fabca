add_subdirectory(support)

add_executable(mpi-host mpi_host.c)
target_link_libraries(mpi-host PRIVATE ${CMAKE_DL_LIBS})

add_test_suite(real
  agent_test.cc
  apply_test.cc
  availability_test.cc
  compatibility_certificates_test.cc
  compatibility_test.cc
  configure_test.cc
  contract_test.cc
  kubernetes_test.cc
  kv_test.cc
  launch_test.cc
  login_contract_test.cc
  login_test.cc
  mirror_model_test.cc
  mirror_test.cc
  mock_vault_test.cc
  mpi_test.cc
  nccl_test.cc
  parameters_test.cc
  rccl_test.cc
  scale_test.cc
  slow_login_test.cc
  stamp_test.cc
)
target_link_libraries(real_tests PRIVATE real_support)
add_dependencies(real_tests mock-vault mpi-host nccl-env-vault nccl-host plugin-host)
add_dependencies(real_tests nccl-vault nccl-env-other nccl-env-other-v2)
add_dependencies(real_tests failing-calls fault-shim)
