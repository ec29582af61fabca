add_executable(plugin-host plugin_host.cc)
target_link_libraries(plugin-host PRIVATE nccl_abi ${CMAKE_DL_LIBS})
