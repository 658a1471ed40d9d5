find_package(nlohmann_json REQUIRED)

foreach(program burst mishaps without_namespaces)
  add_executable(${program} programs/${program}.cpp)
  set_target_properties(${program} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()
target_link_libraries(burst PRIVATE iwarp_trace)
target_link_libraries(mishaps PRIVATE iwarp Threads::Threads)

iwarp_add_test(tools_test
  demo_test.cpp
  explain_test.cpp
  helpers.cpp
  recording_test.cpp
  report_test.cpp
  run_test.cpp
  states_test.cpp
  LIBRARIES iwarp_cm iwarp_explain iwarp_test_support nlohmann_json::nlohmann_json)
add_dependencies(tools_test iwarp_command burst mishaps without_namespaces)

add_subdirectory(output)
add_subdirectory(causes)
add_subdirectory(captures)
add_subdirectory(trace_input)
add_subdirectory(probe)
