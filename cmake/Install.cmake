# What is installed beside the plugin and the command.

install(DIRECTORY deploy/ DESTINATION ${CMAKE_INSTALL_DATADIR}/nccl-env-vault USE_SOURCE_PERMISSIONS
        REGEX "/mirror/(nccl-vault-(sync|refresh)|sysusers)\\." EXCLUDE)
# systemd looks in lib, whatever the library folder is called.
install(FILES deploy/mirror/nccl-vault-sync.service deploy/mirror/nccl-vault-sync.timer
              deploy/mirror/nccl-vault-refresh.service deploy/mirror/nccl-vault-refresh.timer
        DESTINATION lib/systemd/system)
install(FILES deploy/mirror/sysusers.conf RENAME nccl-env-vault.conf DESTINATION lib/sysusers.d)
install(FILES CHANGELOG.md LICENSE README.md SECURITY.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# get.h, for CMake and pkg-config. Both files find the prefix from where they lie.
add_library(get INTERFACE)
target_include_directories(get INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(get INTERFACE ${CMAKE_DL_LIBS})

set(cmake_folder ${CMAKE_INSTALL_DATADIR}/cmake/nccl-env-vault)
install(TARGETS get EXPORT nccl-env-vault-config)
install(EXPORT nccl-env-vault-config NAMESPACE nccl-env-vault:: DESTINATION ${cmake_folder})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(nccl-env-vault-config-version.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/nccl-env-vault-config-version.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH PKGCONFIG_TO_INCLUDE ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/nccl-env-vault.pc.in nccl-env-vault.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/nccl-env-vault.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
