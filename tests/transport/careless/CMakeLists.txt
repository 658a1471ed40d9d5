# What a program may do to its memory and descriptors while it uses the device.
iwarp_add_test(careless_test
  descriptors_test.cpp extent_index_test.cpp memory_test.cpp node_guid_test.cpp
  LIBRARIES iwarp-dropin iwarp_test_peers iwarp_test_support Boost::headers)
add_dependencies(careless_test iwarp_command own_free)

add_executable(own_free own_free.cpp)
set_target_properties(own_free PROPERTIES IWARP_UNINSTRUMENTED ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(own_free PRIVATE PkgConfig::Ibverbs)
