add_library(fault-shim MODULE fault_shim.c)
# It is loaded ahead of a sanitizer's runtime, and so must not call it.
target_compile_options(fault-shim PRIVATE -fno-sanitize=all)
target_link_options(fault-shim PRIVATE -fno-sanitize=all)

add_executable(failing-calls failing_calls.c)
target_compile_definitions(failing-calls PRIVATE _GNU_SOURCE)
target_link_options(failing-calls PRIVATE -pthread)

add_executable(allocation-host allocation_host.cc ${PROJECT_SOURCE_DIR}/src/plugin/plugin.cc)
add_executable(wiping-host wiping_host.cc ${PROJECT_SOURCE_DIR}/src/plugin/plugin.cc)
add_executable(exiting-host exiting_host.cc)
set_target_properties(exiting-host PROPERTIES ENABLE_EXPORTS ON)
add_executable(starved-host starved_host.cc)
target_link_libraries(allocation-host PRIVATE env_vault_plugin)
target_link_libraries(wiping-host PRIVATE env_vault_plugin env_vault_bundled)
target_link_options(wiping-host PRIVATE LINKER:--wrap=free)
foreach(host allocation-host exiting-host starved-host wiping-host)
  target_include_directories(${host} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${host} PRIVATE nccl_abi ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(allocation-host wiping-host PROPERTIES UNITY_BUILD OFF)

add_test_suite(faults cache_test.cc exit_test.cc leak_test.cc misplaced_secret_test.cc
               opens_test.cc record_test.cc refresh_test.cc sweep_test.cc sync_test.cc)
target_link_libraries(faults_tests PRIVATE mock_vault nccl_abi)
add_dependencies(faults_tests allocation-host fault-shim nccl-env-vault nccl-vault plugin-host
                 exiting-host failing-calls starved-host wiping-host)
