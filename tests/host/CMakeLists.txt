add_executable(plugin-host plugin_host.cc)
target_link_libraries(plugin-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})

add_executable(nccl-host nccl_host.cc)
target_include_directories(nccl-host PRIVATE ${PROJECT_SOURCE_DIR}/include)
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

add_library(nccl-env-other MODULE other_plugin.c)
add_library(nccl-env-other-v2 MODULE other_plugin.c)
target_compile_definitions(nccl-env-other-v2 PRIVATE WITH_V2)
add_library(rccl-stand-in MODULE rccl_stand_in.c)
foreach(library nccl-env-other nccl-env-other-v2 rccl-stand-in)
  target_link_libraries(${library} PRIVATE nccl_abi ${CMAKE_DL_LIBS})
endforeach()

# libnccl-profiler-v4.so and so on. scripts/test-gpu uses them too.
foreach(abi 4 5 6 7)
  add_library(nccl-profiler-v${abi} MODULE users_profiler.c)
  target_compile_definitions(nccl-profiler-v${abi} PRIVATE ABI=${abi})
  target_compile_options(nccl-profiler-v${abi} PRIVATE -Wno-unused-parameter)
  target_link_libraries(nccl-profiler-v${abi} PRIVATE nccl_abi)
endforeach()

add_executable(communicator-host communicator_host.cc)
add_library(made-up-nccl MODULE made_up_nccl.cc)
add_library(made-up-nccl-with-runpath MODULE made_up_nccl.cc)
target_link_options(made-up-nccl-with-runpath PRIVATE LINKER:-rpath,${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
foreach(target communicator-host made-up-nccl made-up-nccl-with-runpath)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE nccl_abi Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
# The plugin knows NCCL by the address that a call returns to.
target_compile_options(made-up-nccl PRIVATE -fno-optimize-sibling-calls)
target_compile_options(made-up-nccl-with-runpath PRIVATE -fno-optimize-sibling-calls)

add_library(cuda-stand-in SHARED cuda_stand_in.c)
set_target_properties(cuda-stand-in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/stand-in)
add_dependencies(communicator-host made-up-nccl made-up-nccl-with-runpath cuda-stand-in)

add_test_suite(host
  chain_test.cc
  comparison_test.cc
  environment_test.cc
  get_header_test.cc
  guard_test.cc
  guest_test.cc
  life_cycle_test.cc
  record_test.cc
  users_profiler_test.cc
)
target_link_libraries(host_tests PRIVATE mock_vault)
add_dependencies(host_tests nccl-env-vault get-host guest-host plugin-host)
add_dependencies(host_tests nccl-env-other nccl-env-other-v2 rccl-stand-in)
add_dependencies(host_tests communicator-host nccl-profiler-v4 nccl-profiler-v5 nccl-profiler-v6 nccl-profiler-v7)
