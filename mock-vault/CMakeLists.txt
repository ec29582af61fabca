find_package(CLI11 REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Httplib.cmake)

add_library(mock_vault STATIC api.cc certificates.cc faults.cc fields.cc kv_store.cc listener.cc
                              logins.cc messages.cc server.cc target.cc token_store.cc)
target_include_directories(mock_vault PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(mock_vault SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(mock_vault PRIVATE httplib_with_tls OpenSSL::SSL Threads::Threads)

add_executable(mock-vault main.cc)
target_link_libraries(mock-vault PRIVATE mock_vault CLI11::CLI11)

# The mock spends its time in OpenSSL, so optimising it would only slow the build.
target_compile_options(mock_vault PRIVATE -O0)
target_compile_options(mock-vault PRIVATE -O0)
