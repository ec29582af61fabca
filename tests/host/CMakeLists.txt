add_executable(plugin-host plugin_host.cc)
target_link_libraries(plugin-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})

add_executable(nccl-host nccl_host.cc)
target_link_libraries(nccl-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})
# NCCL may bring a newer libstdc++ than the system's, which must then not be loaded first.
target_link_options(nccl-host PRIVATE -static-libstdc++ -static-libgcc)

add_executable(guest-host guest_host.cc)
target_include_directories(guest-host PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(guest-host PRIVATE nccl_abi OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})

add_executable(get-host get_host.c)
set_target_properties(get-host PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_include_directories(get-host PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(get-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})

add_test_suite(host
  environment_test.cc
  get_header_test.cc
  guest_test.cc
  life_cycle_test.cc
)
target_link_libraries(host_tests PRIVATE mock_vault)
add_dependencies(host_tests nccl-env-vault get-host guest-host plugin-host)
