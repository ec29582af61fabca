# The self-contained build. scripts/package fills BUNDLE_DIR with headers, static libraries and
# their licences, and those stand in for the system's.

add_library(bundle INTERFACE)
target_include_directories(bundle SYSTEM INTERFACE ${BUNDLE_DIR}/include)
target_compile_definitions(bundle INTERFACE CURL_STATICLIB)
target_link_libraries(bundle INTERFACE ${BUNDLE_DIR}/lib/libcurl.a ${BUNDLE_DIR}/lib/libssl.a
                                       ${BUNDLE_DIR}/lib/libcrypto.a Threads::Threads ${CMAKE_DL_LIBS})
foreach(name CLI11::CLI11 CURL::libcurl OpenSSL::Crypto OpenSSL::SSL)
  add_library(${name} ALIAS bundle)
endforeach()
set(RAPIDJSON_INCLUDE_DIR ${BUNDLE_DIR}/include)

add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
# Packed relocations would load faster, but need glibc 2.36.
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack
                 LINKER:--exclude-libs,ALL,-O1,--as-needed,--hash-style=gnu,--build-id)
set(CMAKE_SKIP_RPATH ON)

install(DIRECTORY ${BUNDLE_DIR}/third-party TYPE DOC)
