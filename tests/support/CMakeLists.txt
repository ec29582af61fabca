add_library(test_support STATIC canned_server.cc plugin_run.cc process.cc reserved_port.cc temp_dir.cc)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               BUILD_DIR="${PROJECT_BINARY_DIR}"
                                               CMAKE_PROGRAM="${CMAKE_COMMAND}")
target_compile_options(test_support PRIVATE -O0)
target_link_libraries(test_support PUBLIC Threads::Threads)
