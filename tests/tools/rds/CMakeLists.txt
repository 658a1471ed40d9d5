add_executable(rds_meddler meddler_main.cpp)
set_target_properties(rds_meddler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(rds_meddler PRIVATE iwarp::rds)

add_executable(rds_garbler garbler_main.cpp)
set_target_properties(rds_garbler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(rds_garbler PRIVATE iwarp)

iwarp_add_test(rds_tools_test
  bench_test.cpp
  explain_test.cpp
  payload_test.cpp
  ping_info_test.cpp
  stress_test.cpp
  LIBRARIES iwarp_rds_payload iwarp_rds_request tools_test_helpers nlohmann_json::nlohmann_json)
add_dependencies(rds_tools_test iwarp_command rds_garbler rds_leaver rds_meddler)
