iwarp_add_test(system_tests bias_test.cpp LIBRARIES iwarp_system)
