iwarp_add_test(inventory_test
  ../helpers.cpp
  ${PROJECT_SOURCE_DIR}/tools/inventory/survey/extended_speeds.cpp
  ${PROJECT_SOURCE_DIR}/tools/inventory/survey/local_counters.cpp
  ${PROJECT_SOURCE_DIR}/tools/inventory/survey/local_records.cpp
  command_test.cpp
  comparison_test.cpp
  counters_test.cpp
  devices_test.cpp
  fabric_test.cpp
  listing_test.cpp
  osmtest_faults_test.cpp
  public_test.cpp
  reader_test.cpp
  samples.cpp
  simulator.cpp
  slow_links_test.cpp
  LIBRARIES iwarp_inventory iwarp_test_support nlohmann_json::nlohmann_json)
add_dependencies(inventory_test iwarp_command)
