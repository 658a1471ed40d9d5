iwarp_add_test(shared_memory_parts_test datagram_ring_test.cpp memory_test.cpp
  LIBRARIES iwarp_channels)
# In a network namespace of its own, for its thousands of connections.
iwarp_add_test(shared_memory_test ../link/own_network.cpp processes_test.cpp
  LIBRARIES iwarp_test_endpoints)
