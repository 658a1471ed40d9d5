iwarp_add_test(wire_tests
  fpdu_batch_test.cpp
  fpdu_test.cpp
  segment_test.cpp
  terminate_test.cpp
  vectors_test.cpp
  LIBRARIES iwarp_wire)
