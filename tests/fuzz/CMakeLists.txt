find_package(nlohmann_json REQUIRED)

iwarp_add_layer(iwarp_test_application application.cpp guarded_memory.cpp)
target_link_libraries(iwarp_test_application PUBLIC iwarp_connect)

# Other builds know of these for the linter's sake.
add_library(iwarp_fuzz_targets OBJECT EXCLUDE_FROM_ALL
  capture_target.cpp
  fault_target.cpp
  inventory_target.cpp
  main.cpp
  mpa_target.cpp
  rds_target.cpp
  ring_target.cpp
  roce_target.cpp
  status_target.cpp
  stream_target.cpp
  tcp_target.cpp
  trace_target.cpp)
target_link_libraries(iwarp_fuzz_targets
  PUBLIC iwarp_test_application iwarp_explain iwarp_inventory iwarp_rds_protocol
         iwarp_tools_status nlohmann_json::nlohmann_json)

if(IWARP_SANITIZE STREQUAL fuzzer)
  include(Fuzzer.cmake)
  return()
endif()

iwarp_add_test(simulation_tests
  simulation/end.cpp simulation/properties_test.cpp simulation/simulation.cpp
  LIBRARIES iwarp_test_application)

add_executable(iwarp-spinner
  spinner/commons.cpp spinner/endpoints.cpp spinner/main.cpp spinner/queues.cpp spinner/round.cpp)
set_target_properties(iwarp-spinner PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(iwarp-spinner PRIVATE ${PROJECT_SOURCE_DIR})
# Linked, not preloaded: the drop-in library comes ahead of rdma-core's libraries.
target_link_libraries(iwarp-spinner
  PRIVATE iwarp-dropin PkgConfig::Rdmacm PkgConfig::Ibverbs Boost::headers Threads::Threads)

function(iwarp_add_spin name first_seed variable)
  add_test(NAME Spinner.${name} COMMAND iwarp-spinner ${first_seed} 3)
  set_tests_properties(Spinner.${name} PROPERTIES
    ENVIRONMENT ${variable} LABELS unprivileged TIMEOUT ${usual_timeout})
endfunction()
iwarp_add_spin(OnSeveralEngines 0 IWARP_PROGRESS_THREADS=3)
iwarp_add_spin(OnAStrictDevice 100 IWARP_STRICT=1)
iwarp_add_spin(OnTcpAlone 400 IWARP_SHARED_MEMORY=0)
iwarp_add_spin(OnRoce 300 IWARP_DEVICE=roce)
iwarp_add_spin(OnTheSegmentLink 200 IWARP_HANDSHAKE=segment)
