find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)

add_library(baseline-scan MODULE baseline_scan.cc)
target_link_libraries(baseline-scan PRIVATE nccl_abi)

add_library(baseline-curl MODULE baseline_curl.cc)
target_link_libraries(baseline-curl PRIVATE nccl_abi CURL::libcurl)

add_executable(bench-host bench_host.cc)
target_link_libraries(bench-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})
# Loading libstdc++ is neither a plugin's cost nor its baseline's.
foreach(target baseline-curl bench-host)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                                        LINKER:--exclude-libs,ALL)
endforeach()

add_executable(bench-timer timer.c)
target_compile_definitions(bench-timer PRIVATE _GNU_SOURCE)

add_executable(bench alternatives.cc chart.cc command.cc comparison.cc explain.cc floor.cc growth.cc
                     lookup.cc main.cc memory.cc race.cc report.cc startup.cc tenfold.cc trust.cc workload.cc)
target_link_libraries(bench PRIVATE benchmark::benchmark CLI11::CLI11 env_vault_mirror mock_vault
                                    nccl_abi OpenSSL::SSL real_support test_support ${CMAKE_DL_LIBS})
add_dependencies(bench baseline-curl baseline-scan bench-host bench-timer communicator-host nccl-env-vault
                 nccl-vault plugin-host)
