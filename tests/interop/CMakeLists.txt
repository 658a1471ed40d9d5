find_package(nlohmann_json REQUIRED)

add_executable(crowd crowd_main.cpp)
set_target_properties(crowd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(crowd PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(crowd PRIVATE iwarp Threads::Threads)

# These need root, QEMU and tshark. Without them they fail; they never skip.
iwarp_add_test(interop_test
  ../transport/link/transitions.cpp
  inventory_test.cpp
  lab.cpp
  passthrough_test.cpp
  probe_test.cpp
  rds_test.cpp
  segment_link_test.cpp
  siw_test.cpp
  stock_programs_test.cpp
  tshark_test.cpp
  LIBRARIES iwarp_test_support nlohmann_json::nlohmann_json LABEL interop TIMEOUT 1800)
add_dependencies(interop_test crowd iwarp_command persistent_listener)
