cmake_minimum_required(VERSION 3.22)
project(nccl-env-vault VERSION 0.4.0 LANGUAGES C CXX
        DESCRIPTION "NCCL and RCCL environment plugin for HashiCorp Vault")

option(BUILD_TESTING "Build the tests and the mock Vault" ON)
option(BUILD_BENCHMARKS "Build the benchmarks too" OFF)
set(BUNDLE_DIR "" CACHE PATH "Static libraries to link in, as scripts/package gathers them")
option(BUILD_FUZZERS "Build the fuzzers, which need clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Most of a build goes into library headers, so files are compiled in batches.
option(CMAKE_UNITY_BUILD "Compile in batches; off is quicker after a small edit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24 CACHE STRING "Files in a batch; 0 is all of a target's")

include(cmake/CompilerFlags.cmake)

# Job scripts name the plugin by path, so the folder is lib/ on every distribution.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Library folder under the prefix")
include(GNUInstallDirs)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(Threads REQUIRED)
if(BUNDLE_DIR)
  include(cmake/Bundle.cmake)
else()
  find_package(OpenSSL 3.0 REQUIRED)
  find_package(CURL 7.76 REQUIRED)
  find_package(CLI11 2.1 REQUIRED)
  find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
endif()

add_library(nccl_abi INTERFACE)
target_include_directories(nccl_abi INTERFACE ${PROJECT_SOURCE_DIR})

add_subdirectory(src)
include(cmake/Install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(mock-vault)
  add_subdirectory(tests)
endif()
if(BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
