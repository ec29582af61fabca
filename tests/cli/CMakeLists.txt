add_library(old-nccl MODULE old_nccl.c)
target_link_libraries(old-nccl PRIVATE nccl_abi)

add_test_suite(cli
  advice_test.cc
  agreement_test.cc
  apply_test.cc
  check_test.cc
  commands_test.cc
  exec_plugin_test.cc
  explain_runs_test.cc
  explain_test.cc
  explain_values_test.cc
  fallback_test.cc
  fleet_test.cc
  hand_over_test.cc
  history_test.cc
  import_environment_test.cc
  job_folder_test.cc
  launchers_test.cc
  lint_test.cc
  login_test.cc
  mirror_test.cc
  prompt_test.cc
  rccl_test.cc
  show_file_test.cc
  record_folder_test.cc
  refresh_test.cc
  stage_test.cc
  sync_test.cc
  task_prolog_test.cc
  ten_minute_rule_test.cc
  try_file_test.cc
  usage_test.cc
)
target_link_libraries(cli_tests PRIVATE mock_vault env_vault_job)
add_dependencies(cli_tests nccl-vault nccl-env-vault nccl-env-other nccl-env-other-v2 old-nccl
                 plugin-host)
add_dependencies(cli_tests nccl-host rccl-stand-in)
