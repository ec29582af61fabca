add_executable(plugin-host plugin_host.cc)
target_link_libraries(plugin-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})

add_executable(nccl-host nccl_host.cc)
target_link_libraries(nccl-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})
# NCCL may bring a newer libstdc++ than the system's, which must then not be loaded first.
target_link_options(nccl-host PRIVATE -static-libstdc++ -static-libgcc)
