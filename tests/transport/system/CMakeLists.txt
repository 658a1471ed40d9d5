iwarp_add_test(system_tests bias_test.cpp core_sharing_test.cpp LIBRARIES iwarp_system)
