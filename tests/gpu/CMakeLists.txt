# scripts/test-gpu has NCCL load it.
add_library(test-tuner MODULE tuner.c)
target_include_directories(test-tuner PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(test-tuner PRIVATE -Wno-unused-parameter)
target_link_libraries(test-tuner PRIVATE nccl_abi ${CMAKE_DL_LIBS})
