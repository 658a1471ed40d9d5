add_executable(rough_usage rough_usage.cpp)
set_target_properties(rough_usage PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(rough_usage PRIVATE PkgConfig::Ibverbs PkgConfig::Rdmacm Threads::Threads)

iwarp_add_test(passthrough_test hook_test.cpp passthrough_test.cpp ../../tools/helpers.cpp
  LIBRARIES iwarp_test_support)
add_dependencies(passthrough_test iwarp_command rough_usage)
target_compile_definitions(passthrough_test PRIVATE
  RDMA_CORE_LIBRARIES="${Ibverbs_LINK_LIBRARIES} ${Rdmacm_LINK_LIBRARIES}")
