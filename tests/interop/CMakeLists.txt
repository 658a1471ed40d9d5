find_package(nlohmann_json REQUIRED)

# These need root, QEMU and tshark. Without them they fail; they never skip.
iwarp_add_test(interop_test
  lab.cpp passthrough_test.cpp siw_test.cpp stock_programs_test.cpp tshark_test.cpp
  LIBRARIES iwarp_test_support nlohmann_json::nlohmann_json LABEL interop TIMEOUT 1800)
add_dependencies(interop_test iwarp_command)

iwarp_add_test(interop_probe_test lab.cpp probe_test.cpp
  LIBRARIES iwarp_test_support nlohmann_json::nlohmann_json LABEL interop TIMEOUT 1800)
add_dependencies(interop_probe_test iwarp_command persistent_listener)

add_executable(crowd crowd_main.cpp)
set_target_properties(crowd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(crowd PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(crowd PRIVATE iwarp Threads::Threads)

iwarp_add_test(segment_interop_test ../transport/link/transitions.cpp lab.cpp segment_link_test.cpp
  LIBRARIES iwarp_test_support nlohmann_json::nlohmann_json LABEL interop TIMEOUT 1800)
add_dependencies(segment_interop_test crowd iwarp_command)
