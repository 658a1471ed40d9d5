set(programs ${PROJECT_BINARY_DIR}/tests/bin)

# Each of these runs whole under `iwarp run`, once for each of DEVICES.
function(iwarp_add_test_under_run name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "DEVICES;LIBRARIES")
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} iwarp_test_support GTest::gmock_main)
  add_dependencies(${name} iwarp_command)
  foreach(device ${ARG_DEVICES})
    add_test(NAME Discovery.${name}/${device}
             COMMAND iwarp_command run --device ${device} -- $<TARGET_FILE:${name}>)
    set_tests_properties(Discovery.${name}/${device} PROPERTIES
                         LABELS unprivileged TIMEOUT ${usual_timeout})
  endforeach()
endfunction()

iwarp_add_test_under_run(device_files_test attributes_test.cpp calls_test.cpp
  DEVICES iwarp roce LIBRARIES PkgConfig::Ibverbs)

# These two are not linked with rdma-core.
iwarp_add_test_under_run(look_up_test look_up_test.cpp DEVICES iwarp roce)
iwarp_add_test_under_run(steps_test end.cpp steps_test.cpp DEVICES roce)
add_test(NAME Discovery.steps_test/strict
         COMMAND iwarp_command run --device roce --strict -- $<TARGET_FILE:steps_test>)
set_tests_properties(Discovery.steps_test/strict PROPERTIES
                     LABELS unprivileged TIMEOUT ${usual_timeout})

# A plug-in, and a library that only the plug-in's own RUNPATH leads to.
add_library(look_up_plugin MODULE plugin.cpp)
add_library(look_up_neighbour MODULE plugin.cpp)
set_target_properties(look_up_plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${programs} BUILD_RPATH "$ORIGIN/neighbours")
set_target_properties(look_up_neighbour PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${programs}/neighbours)
add_dependencies(look_up_test look_up_plugin look_up_neighbour)

iwarp_add_test(discovery_test programs_test.cpp LIBRARIES tools_test_helpers)
add_dependencies(discovery_test iwarp_command look_up_test)
