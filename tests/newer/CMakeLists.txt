# What newer releases of rdma-core, and binaries built elsewhere, ask of the drop-in library.
iwarp_add_test(newer_test
  device_file_test.cpp event_thread_test.cpp later_verbs_test.cpp made_up_numbers_test.cpp
  LIBRARIES iwarp-dropin iwarp_test_peers iwarp_test_support)

# The rest runs with conda-forge's rdma-core. It needs micromamba, and never skips.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/rdma-core)
add_test(NAME NewerRdmaCore.install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install ${prefix} 65)
set_tests_properties(NewerRdmaCore.install PROPERTIES
  FIXTURES_SETUP newer_rdma_core LABELS newer TIMEOUT 600)

function(iwarp_add_newer_test name)
  add_test(NAME NewerRdmaCore.${name} COMMAND ${ARGN})
  set_tests_properties(NewerRdmaCore.${name} PROPERTIES
    FIXTURES_REQUIRED newer_rdma_core LABELS newer TIMEOUT ${usual_timeout})
endfunction()

foreach(program cmtime ibv_devinfo ibv_rc_pingpong rping)
  iwarp_add_newer_test(${program}
    ${CMAKE_CURRENT_SOURCE_DIR}/programs $<TARGET_FILE:iwarp_command> ${prefix} ${program})
endforeach()

add_executable(written_events_test written_events_test.cpp)
set_target_properties(written_events_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(written_events_test PRIVATE iwarp-dropin iwarp_test_peers GTest::gmock_main)
foreach(suite newer_test written_events_test)
  iwarp_add_newer_test(${suite} env LD_LIBRARY_PATH=${prefix}/lib $<TARGET_FILE:${suite}>)
endforeach()
