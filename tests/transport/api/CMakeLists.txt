iwarp_add_layer(iwarp_test_endpoints endpoint.cpp raw_peer.cpp)
target_link_libraries(iwarp_test_endpoints
  PUBLIC iwarp iwarp_test_support Boost::headers GTest::gmock Threads::Threads)

iwarp_add_test(api_tests
  batch_test.cpp
  burst_detector_test.cpp
  connection_test.cpp
  counters_test.cpp
  delivery_test.cpp
  event_loop_test.cpp
  progress_test.cpp
  queue_test.cpp
  shared_receives_test.cpp
  stream_test.cpp
  transfer_test.cpp
  violation_test.cpp
  window_test.cpp
  LIBRARIES iwarp_test_endpoints)

# Apart, because libiwarp holds its own copy of this layer.
iwarp_add_test(link_tests kernel_link_test.cpp LIBRARIES iwarp_link iwarp_test_support)
