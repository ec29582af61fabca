file(GLOB_RECURSE all_code CONFIGURE_DEPENDS *.cc *.h)
add_custom_command(OUTPUT includes.checked VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}
                           -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake
                   COMMAND ${CMAKE_COMMAND} -E touch includes.checked
                   DEPENDS ${all_code} ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
add_custom_target(check-includes DEPENDS includes.checked)

# add_module(NAME module...) builds src/NAME as the target env_vault_NAME, on top of those modules.
function(add_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/(main|plugin|library_setup)\\.cc$")
  list(TRANSFORM ARGN PREPEND env_vault_)
  add_library(env_vault_${name} STATIC ${sources})
  target_include_directories(env_vault_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(env_vault_${name} PUBLIC ENV_VAULT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(env_vault_${name} PUBLIC ${ARGN})
endfunction()

add_module(base)
add_module(settings base)
add_module(secret settings)
add_module(vault secret)
add_module(mirror secret)
add_module(job mirror vault)
add_module(compare job)
add_module(plugin compare)
add_module(launch compare)
add_module(tools launch)

add_dependencies(env_vault_base check-includes)
target_include_directories(env_vault_base SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(env_vault_base PUBLIC Threads::Threads
                      PRIVATE CURL::libcurl OpenSSL::Crypto OpenSSL::SSL)
target_link_libraries(env_vault_vault PRIVATE OpenSSL::Crypto)
target_link_libraries(env_vault_job PUBLIC nccl_abi ${CMAKE_DL_LIBS})

# `exec --plugin` finds the plugin from where the command lies, so a prefix can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(env_vault_launch PRIVATE ENV_VAULT_BIN_TO_LIB="${bin_to_lib}")

# Each row of the table becomes a C++ initializer.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS secret/parameters.tsv)
file(STRINGS secret/parameters.tsv rows REGEX "^[A-Z]")
list(TRANSFORM rows REPLACE "\t" "\", \"")
list(TRANSFORM rows REPLACE ".+" "Row({\"\\0\"}),")
list(JOIN rows "\n" rows)
file(CONFIGURE OUTPUT parameter_rows.inc CONTENT "${rows}\n")
target_include_directories(env_vault_secret PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_library(nccl-env-vault SHARED plugin/plugin.cc)
target_link_libraries(nccl-env-vault PRIVATE env_vault_plugin)
# nodelete: threads may be inside getEnv, or libcurl's resolver, when NCCL calls dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/plugin/exports.map)
target_link_options(nccl-env-vault PRIVATE
                    LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--gc-sections)
# A RUNPATH could mix our OpenSSL with the one that the host has loaded.
set_target_properties(nccl-env-vault PROPERTIES LINK_DEPENDS ${exports} SKIP_BUILD_RPATH ON)
if(NOT SANITIZE)
  # The host may have loaded an older libstdc++ first.
  target_link_options(nccl-env-vault PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs)
endif()

set(rccl_name ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/librccl-env-vault.so)
add_custom_command(TARGET nccl-env-vault POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libnccl-env-vault.so ${rccl_name})
install(TARGETS nccl-env-vault)
install(FILES ${rccl_name} DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)

add_executable(nccl-vault tools/main.cc)
target_link_libraries(nccl-vault PRIVATE env_vault_tools CLI11::CLI11)
target_link_options(nccl-vault PRIVATE LINKER:--gc-sections)
if(NOT SANITIZE)
  # `check --nccl` opens an NCCL that may bring a newer libstdc++ than the system's.
  target_link_options(nccl-vault PRIVATE -static-libstdc++ -static-libgcc)
endif()
install(TARGETS nccl-vault)
install(FILES tools/nccl-vault.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES tools/nccl-vault.bash RENAME nccl-vault
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# A pod's image may have no C library. Packages exist for these two processors.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  add_executable(nccl-vault-try launch/try.c)
  target_compile_options(nccl-vault-try PRIVATE -ffreestanding -fno-stack-protector -fno-sanitize=all
                                                -fno-profile-arcs)
  target_link_options(nccl-vault-try PRIVATE -static -nostdlib -fno-sanitize=all)
  set_target_properties(nccl-vault-try PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
                                                  POSITION_INDEPENDENT_CODE OFF)
  add_dependencies(nccl-vault nccl-vault-try)
  install(TARGETS nccl-vault-try DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# Built in every configuration, so that warnings and lint reach it.
add_library(env_vault_bundled OBJECT base/library_setup.cc)
target_link_libraries(env_vault_bundled PRIVATE env_vault_base CURL::libcurl OpenSSL::Crypto)
if(BUNDLE_DIR)
  target_link_libraries(nccl-env-vault PRIVATE env_vault_bundled)
  target_link_libraries(nccl-vault PRIVATE env_vault_bundled)
endif()
