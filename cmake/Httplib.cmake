# Finds cpp-httplib, compiled or as a header alone, and makes the target httplib_with_tls.

find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB QUIET IMPORTED_TARGET cpp-httplib)
add_library(httplib_with_tls INTERFACE)
set(remedy "Install cpp-httplib 0.10 or later with OpenSSL (libcpp-httplib-dev), or name the folder "
           "of its single httplib.h in -DHTTPLIB_HEADER_DIR, or leave the tests out with "
           "-DBUILD_TESTING=OFF.")

if(HTTPLIB_LIBRARIES MATCHES httplib AND NOT HTTPLIB_HEADER_DIR)
  # A compiled one links without the flags that it was built with, but its structs differ.
  if(NOT HTTPLIB_CFLAGS MATCHES CPPHTTPLIB_OPENSSL_SUPPORT)
    message(FATAL_ERROR "The mock Vault needs TLS, and cpp-httplib ${HTTPLIB_VERSION} in "
                        "${HTTPLIB_PREFIX} was built without OpenSSL. " ${remedy})
  endif()
  target_link_libraries(httplib_with_tls INTERFACE PkgConfig::HTTPLIB)
else()
  find_path(HTTPLIB_HEADER_DIR httplib.h HINTS ${HTTPLIB_INCLUDE_DIRS})
  # The header of a compiled one has the same name, but only declares the server.
  if(EXISTS ${HTTPLIB_HEADER_DIR}/httplib.h)
    file(STRINGS ${HTTPLIB_HEADER_DIR}/httplib.h tls_server REGEX "^inline SSLServer::SSLServer")
  endif()
  if(NOT tls_server)
    unset(HTTPLIB_HEADER_DIR CACHE)
    message(FATAL_ERROR "The mock Vault needs cpp-httplib with TLS, and none was found. " ${remedy})
  endif()
  target_include_directories(httplib_with_tls SYSTEM INTERFACE ${HTTPLIB_HEADER_DIR})
  target_compile_definitions(httplib_with_tls INTERFACE CPPHTTPLIB_OPENSSL_SUPPORT)
endif()
