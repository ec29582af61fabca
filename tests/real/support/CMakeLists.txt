find_package(CURL REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

add_library(real_support STATIC flat_json.cc http_client.cc peers.cc real_vault.cc)
target_sources(real_support PRIVATE front_proxy.cc loopback_proxy.cc vault_node.cc)
target_include_directories(real_support SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_compile_options(real_support PRIVATE -O0)
target_link_libraries(real_support PUBLIC mock_vault test_support PRIVATE CURL::libcurl)

# Logins, and the peers that take part in them.
target_sources(real_support PRIVATE jwt_issuer.cc real_agent.cc real_kubernetes.cc real_logins.cc)
target_link_libraries(real_support PUBLIC OpenSSL::Crypto)

target_compile_definitions(real_support PUBLIC LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
