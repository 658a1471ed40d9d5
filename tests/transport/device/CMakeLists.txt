iwarp_add_test(device_tests
  connection_test.cpp
  endpoint.cpp
  queue_test.cpp
  raw_peer.cpp
  stream_test.cpp
  transfer_test.cpp
  violation_test.cpp
  LIBRARIES iwarp iwarp_test_support Boost::headers Threads::Threads)

# Apart, because libiwarp holds its own copy of this layer.
iwarp_add_test(link_tests kernel_link_test.cpp LIBRARIES iwarp_link iwarp_test_support)
