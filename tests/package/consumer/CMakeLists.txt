cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(nccl-env-vault 0.1 REQUIRED)
add_executable(with-cmake consumer.c)
target_link_libraries(with-cmake PRIVATE nccl-env-vault::get)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GET REQUIRED IMPORTED_TARGET nccl-env-vault>=0.1)
add_executable(with-pkg-config consumer.c)
target_link_libraries(with-pkg-config PRIVATE PkgConfig::GET)
