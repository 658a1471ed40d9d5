add_executable(provoke provoke.cpp program_scenes.cpp verbs_scenes.cpp wire_scenes.cpp)
set_target_properties(provoke PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(provoke PRIVATE iwarp_test_endpoints iwarp_test_peers)

iwarp_add_test(causes_test
  by_hand_test.cpp causes_test.cpp partial_evidence_test.cpp peers_test.cpp program_view_test.cpp
  recorded.cpp verdict_test.cpp witness_test.cpp
  LIBRARIES tools_test_helpers nlohmann_json::nlohmann_json)
add_dependencies(causes_test iwarp_command provoke)

iwarp_add_test(explained_habits_test habits_test.cpp
  LIBRARIES tools_test_helpers nlohmann_json::nlohmann_json)
target_compile_definitions(explained_habits_test PRIVATE
  ROCE_TEST="$<TARGET_FILE:roce_test>" STRICT_ROCE_TEST="$<TARGET_FILE:strict_roce_test>")
add_dependencies(explained_habits_test iwarp_command roce_test strict_roce_test)
