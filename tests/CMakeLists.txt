# libFuzzer's build has none of the other tests.
if(IWARP_SANITIZE STREQUAL fuzzer)
  add_subdirectory(fuzz)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

# Test code is mostly macros, which compile far faster unoptimised.
add_compile_options(-O0)
# It also takes most of a build, and uninstrumented it comes from the compiler's cache.
set(IWARP_UNINSTRUMENTED ON)

set(usual_timeout 120)
if(IWARP_SANITIZE)
  set(usual_timeout 300)
endif()

# For scripts/test, which finds a suite's program in it.
set(test_sources ${PROJECT_BINARY_DIR}/tests/sources.txt)
file(WRITE ${test_sources} "")

# iwarp_add_test(NAME SOURCES... [LIBRARIES ...] [LABEL label] [TIMEOUT seconds])
function(iwarp_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "LABEL;TIMEOUT" "LIBRARIES")
  if(NOT ARG_LABEL)
    set(ARG_LABEL unprivileged)
    foreach(source IN LISTS ARG_UNPARSED_ARGUMENTS)
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      file(APPEND ${test_sources} "${name} ${source}\n")
    endforeach()
  endif()
  if(NOT ARG_TIMEOUT)
    set(ARG_TIMEOUT ${usual_timeout})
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
add_subdirectory(tools)
add_subdirectory(interop)
add_subdirectory(packaging)

add_test(NAME Docs.links COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/links)
set_tests_properties(Docs.links PROPERTIES LABELS unprivileged TIMEOUT ${usual_timeout})

# What ASan needs to survive a fork goes into the library that all our programs load.
add_library(forks_under_address OBJECT sanitizers/quiet_forks.cpp)
target_include_directories(forks_under_address PRIVATE ${PROJECT_SOURCE_DIR})
if(IWARP_SANITIZE STREQUAL address)
  target_link_libraries(iwarp-probes PRIVATE $<BUILD_INTERFACE:forks_under_address>)
endif()

# These call the libraries from several threads, and TSan must see how those wait for each other.
if(IWARP_SANITIZE STREQUAL thread)
  set(IWARP_UNINSTRUMENTED OFF)
  set_target_properties(busy_at_exit mishaps PROPERTIES IWARP_UNINSTRUMENTED OFF)
endif()
add_subdirectory(transport)
add_subdirectory(examples)
add_subdirectory(newer)
add_subdirectory(benchmarks)
add_subdirectory(fuzz)
iwarp_omit_race_checks(benchmarks core_tests faults_test iwarp_test_application rds_protocol_test
  simulation_tests stock_programs_test two_hosts_test wire_tests)
