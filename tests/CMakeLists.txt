find_package(GTest REQUIRED)
include(GoogleTest)

# Test code is mostly macros, which compile far faster unoptimised.
add_compile_options(-O0)

# iwarp_add_test(NAME SOURCES... [LIBRARIES ...] [LABEL label] [TIMEOUT seconds])
function(iwarp_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "LABEL;TIMEOUT" "LIBRARIES")
  if(NOT ARG_LABEL)
    set(ARG_LABEL unprivileged)
  endif()
  if(NOT ARG_TIMEOUT)
    set(ARG_TIMEOUT 120)
  endif()
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${ARG_LABEL} TIMEOUT ${ARG_TIMEOUT})
endfunction()

add_subdirectory(support)
add_subdirectory(cm)
add_subdirectory(trace)
add_subdirectory(transport)
add_subdirectory(tools)
add_subdirectory(interop)
