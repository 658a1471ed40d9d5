iwarp_add_test(example_tests examples_test.cpp key_value_test.cpp
  LIBRARIES iwarp::iwarp iwarp_test_support Boost::headers Threads::Threads)
add_dependencies(example_tests example_client example_server kv-client kv-load kv-server)
