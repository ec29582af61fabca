# Needs clang, and SANITIZE with fuzzer-no-link in it. scripts/fuzz sets both.
foreach(name cache handover import mirror records reply settings token)
  add_executable(${name}-fuzzer ${name}_fuzzer.cc entry_point.cc)
  target_include_directories(${name}-fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}-fuzzer PRIVATE env_vault_tools env_vault_plugin)
  target_link_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
