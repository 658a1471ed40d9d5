iwarp_add_test(rds_protocol_test codec_test.cpp property_test.cpp session_test.cpp
  LIBRARIES iwarp_rds_protocol iwarp_format)

foreach(program leaver traffic)
  add_executable(rds_${program} ${program}.cpp)
  set_target_properties(rds_${program} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(rds_${program} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(rds_${program} PRIVATE iwarp::rds Boost::headers)
endforeach()

# Linked, not preloaded: the drop-in library comes ahead of rdma-core's libraries.
iwarp_add_test(rds_node_test closing_test.cpp faults_test.cpp peer_test.cpp raw_node.cpp socket_test.cpp
  LIBRARIES iwarp-dropin iwarp::rds iwarp_rds_protocol iwarp_test_peers iwarp_test_support)
add_dependencies(rds_node_test example_datagrams iwarp_command rds_leaver rds_traffic)

# It stands in front of ibv_reg_mr.
iwarp_add_test(rds_locked_memory_test locked_memory_test.cpp
  LIBRARIES iwarp-dropin iwarp::rds iwarp_test_support ${CMAKE_DL_LIBS})
target_link_options(rds_locked_memory_test PRIVATE LINKER:--no-as-needed)
