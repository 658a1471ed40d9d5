iwarp_add_test(bench_test
  ../helpers.cpp
  command_test.cpp
  outputs_test.cpp
  rig_test.cpp
  verdict_test.cpp
  LIBRARIES iwarp_bench iwarp_test_support nlohmann_json::nlohmann_json)
add_dependencies(bench_test iwarp_command)
