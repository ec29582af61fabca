# add_module(NAME SOURCES file... USES module...) builds src/NAME as the target env_vault_NAME.
function(add_module name)
  cmake_parse_arguments(MODULE "" "" "SOURCES;USES" ${ARGN})
  list(TRANSFORM MODULE_SOURCES PREPEND ${name}/)
  list(TRANSFORM MODULE_USES PREPEND env_vault_)
  add_library(env_vault_${name} STATIC ${MODULE_SOURCES})
  target_include_directories(env_vault_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(env_vault_${name} PUBLIC ENV_VAULT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(env_vault_${name} PUBLIC ${MODULE_USES})
endfunction()

# A module uses only those above it.
add_module(base SOURCES clock.cc file.cc folder.cc printable.cc secret.cc text.cc time_text.cc
                        unicode.cc worker.cc)
add_module(settings SOURCES environment.cc name_filter.cc secret_path.cc settings.cc values.cc
           USES base)
add_module(table SOURCES arena.cc payload.cc table.cc USES base)
add_module(json SOURCES reader.cc writer.cc USES base)
add_module(import SOURCES import.cc json_file.cc line_file.cc scanner.cc value.cc
           USES json table settings)
add_module(http SOURCES client_identity.cc curl_errors.cc curl_options.cc curl_reply.cc
                        curl_transport.cc ip_address.cc proxy.cc tls_config.cc trust.cc url.cc
           USES settings)
add_module(vault SOURCES as_of.cc client.cc credential.cc explain.cc kv_layout.cc kv_reader.cc
                         kv_reply.cc login.cc redirect.cc reply.cc retry.cc snapshot.cc
           USES http json table)
add_module(cache SOURCES cache_folder.cc cache_key.cc node_cache.cc record.cc USES vault)
add_module(load SOURCES access.cc load.cc USES cache)
add_module(plugin SOURCES effects.cc environ_export.cc life_cycle_lock.cc log.cc start.cc
           USES load)
add_module(check SOURCES child.cc findings.cc known_names.cc nccl_probe.cc plugin_probe.cc
           USES settings table)

target_include_directories(env_vault_json SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(env_vault_http PRIVATE CURL::libcurl OpenSSL::SSL)
target_link_libraries(env_vault_cache PRIVATE OpenSSL::Crypto)
target_link_libraries(env_vault_base PUBLIC Threads::Threads)
target_link_libraries(env_vault_plugin PUBLIC nccl_abi)
target_link_libraries(env_vault_check PRIVATE nccl_abi ${CMAKE_DL_LIBS})

file(READ check/nccl-parameters.tsv NCCL_PARAMETERS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS check/nccl-parameters.tsv)
configure_file(check/nccl_parameters.h.in check/nccl_parameters.h @ONLY)
target_include_directories(env_vault_check PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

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

add_executable(nccl-vault cli/check.cc cli/check_steps.cc cli/console.cc cli/env.cc cli/exec.cc
                          cli/import.cc cli/job.cc cli/job_environment.cc cli/main.cc cli/pin.cc
                          cli/show.cc)
target_link_libraries(nccl-vault PRIVATE env_vault_check env_vault_import env_vault_load CLI11::CLI11)
target_link_options(nccl-vault PRIVATE LINKER:--gc-sections)
if(NOT SANITIZE)
  # `check --nccl` opens an NCCL that may bring a newer libstdc++ than the system's.
  target_link_options(nccl-vault PRIVATE -static-libstdc++ -static-libgcc)
endif()
install(TARGETS nccl-vault)
install(FILES cli/nccl-vault.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cli/nccl-vault.bash RENAME nccl-vault
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# Built in every configuration, so that warnings and lint reach it.
add_library(env_vault_bundled OBJECT bundled/library_start.cc bundled/wiping_heap.cc)
target_include_directories(env_vault_bundled PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(env_vault_bundled PRIVATE CURL::libcurl OpenSSL::Crypto)
if(BUNDLE_DIR)
  target_link_libraries(nccl-env-vault PRIVATE env_vault_bundled)
  target_link_libraries(nccl-vault PRIVATE env_vault_bundled)
endif()
