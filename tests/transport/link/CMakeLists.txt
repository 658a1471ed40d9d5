# These put themselves in a user and network namespace, and so need no privileges.
iwarp_add_test(segment_link_tests
  own_network.cpp
  plain_peer.cpp
  recognition_test.cpp
  segment_link_test.cpp
  segment_programs_test.cpp
  transitions.cpp
  LIBRARIES iwarp_test_endpoints)
add_dependencies(segment_link_tests iwarp_command)

# Apart, because libiwarp holds its own copy of this layer.
iwarp_add_test(segment_parts_tests hand_over_test.cpp own_network.cpp plain_peer.cpp demultiplexer_test.cpp
  LIBRARIES iwarp_link iwarp_test_support)
