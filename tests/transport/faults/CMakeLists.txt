find_package(nlohmann_json REQUIRED)

add_executable(converse converse.cpp)
set_target_properties(converse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(converse PRIVATE iwarp_test_peers)

iwarp_add_test(faults_test injection_test.cpp spec_test.cpp
  LIBRARIES iwarp_faults iwarp_test_support nlohmann_json::nlohmann_json)
add_dependencies(faults_test iwarp_command converse)
