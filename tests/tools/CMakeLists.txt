find_package(nlohmann_json REQUIRED)

foreach(program burst busy_at_exit mishaps slow_starter without_namespaces)
  add_executable(${program} programs/${program}.cpp)
  set_target_properties(${program} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()
target_link_libraries(burst PRIVATE iwarp_trace)
target_link_libraries(busy_at_exit PRIVATE iwarp_trace Threads::Threads)
target_link_libraries(slow_starter PRIVATE iwarp_trace)
set_target_properties(slow_starter PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(mishaps PRIVATE iwarp Threads::Threads)

function(iwarp_add_host name)
  add_executable(${name} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/programs/host.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${name} PRIVATE PkgConfig::Rdmacm PkgConfig::Ibverbs Threads::Threads)
endfunction()
iwarp_add_host(host)

iwarp_add_layer(tools_test_helpers daemons.cpp helpers.cpp)
target_link_libraries(tools_test_helpers PUBLIC iwarp_explain iwarp_test_support GTest::gmock)

iwarp_add_test(tools_test
  demo_test.cpp
  explain_test.cpp
  recording_test.cpp
  run_test.cpp
  states_test.cpp
  whole_trace_test.cpp
  LIBRARIES tools_test_helpers nlohmann_json::nlohmann_json)
add_dependencies(tools_test iwarp_command burst busy_at_exit host mishaps without_namespaces)

add_subdirectory(guest)
add_subdirectory(output)
add_subdirectory(causes)
add_subdirectory(captures)
add_subdirectory(trace_input)
add_subdirectory(inventory)
add_subdirectory(probe)
add_subdirectory(bench)
add_subdirectory(rds)
add_subdirectory(status)
