iwarp_add_test(core_tests
  answer_predictor_test.cpp
  behaviour_test.cpp
  pair.cpp
  property_test.cpp
  greeting_test.cpp queues_test.cpp
  states_test.cpp
  LIBRARIES iwarp_channels)
