add_executable(hang hang_main.cpp)
set_target_properties(hang PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(hang PRIVATE iwarp_test_peers)

iwarp_add_test(status_test fault_test.cpp running.cpp status_test.cpp
  LIBRARIES iwarp iwarp_status tools_test_helpers nlohmann_json::nlohmann_json)
add_dependencies(status_test iwarp_command hang)
