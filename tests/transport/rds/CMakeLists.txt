iwarp_add_test(rds_protocol_test codec_test.cpp property_test.cpp session_test.cpp
  LIBRARIES iwarp_rds_protocol iwarp_format)

add_executable(rds_traffic traffic.cpp)
set_target_properties(rds_traffic PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(rds_traffic PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rds_traffic PRIVATE iwarp::rds Boost::headers)

# Linked, not preloaded: the front comes ahead of rdma-core's libraries.
iwarp_add_test(rds_node_test faults_test.cpp peer_test.cpp raw_node.cpp socket_test.cpp
  LIBRARIES iwarp-dropin iwarp::rds iwarp_rds_protocol iwarp_test_peers iwarp_test_support)
add_dependencies(rds_node_test example_datagrams iwarp_command rds_traffic)
