add_executable(endurance_peer peer_main.cpp)
set_target_properties(endurance_peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(endurance_peer PRIVATE iwarp)

# In a network namespace of its own, which its thousands of sockets cannot disturb others from.
iwarp_add_test(endurance_test
  ../link/own_network.cpp
  crowded_listener_test.cpp
  dead_peer_test.cpp
  leak_test.cpp
  limits_test.cpp
  peer_process.cpp
  LIBRARIES iwarp-dropin iwarp_test_endpoints iwarp_test_peers)
add_dependencies(endurance_test endurance_peer iwarp_command)
