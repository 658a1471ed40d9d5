# Written on rdma-core alone, so that it runs on siw too.
add_executable(persistent_listener persistent_listener.cpp)
set_target_properties(persistent_listener PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(persistent_listener PRIVATE PkgConfig::Rdmacm PkgConfig::Ibverbs)

iwarp_add_test(probe_test
  ../helpers.cpp
  command_test.cpp
  departures_test.cpp
  findings_test.cpp
  legality_test.cpp
  scripted_listener.cpp
  LIBRARIES iwarp_probe iwarp_test_support nlohmann_json::nlohmann_json Threads::Threads)
add_dependencies(probe_test iwarp_command persistent_listener)
