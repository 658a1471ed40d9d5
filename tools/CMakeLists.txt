find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(LttngCtl REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)

# A program that only the command runs.
function(iwarp_add_helper name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
  set_property(GLOBAL APPEND PROPERTY IWARP_HELPERS ${name})
endfunction()

iwarp_add_layer(iwarp_tools_common
  common/child.cpp common/installation.cpp common/loopback_port.cpp common/target.cpp
  common/temporary_directory.cpp common/terminal.cpp)
target_link_libraries(iwarp_tools_common PUBLIC fmt::fmt)
target_compile_definitions(iwarp_tools_common PRIVATE
                           IWARP_SANITIZER_RUNTIME="${IWARP_SANITIZER_RUNTIME}")

iwarp_add_layer(iwarp_tools_json common/json_writer.cpp)
target_link_libraries(iwarp_tools_json PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

iwarp_add_layer(iwarp_tools_output common/columns.cpp common/output_file.cpp common/words.cpp)
target_link_libraries(iwarp_tools_output PUBLIC iwarp_format iwarp_tools_common iwarp_tools_json iwarp_wire)

iwarp_add_helper(iwarp-recorder
  record/daemon.cpp record/identity.cpp record/omissions.cpp record/recorder_main.cpp record/session.cpp)
target_link_libraries(iwarp-recorder PRIVATE iwarp_tools_common PkgConfig::LttngCtl Threads::Threads)

iwarp_add_helper(iwarp-rejecter demo/rejecter_main.cpp)
target_include_directories(iwarp-rejecter PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(iwarp-rejecter PRIVATE iwarp)

add_subdirectory(bench)
add_subdirectory(explain)
add_subdirectory(inventory)
add_subdirectory(probe)
add_subdirectory(rds)
add_subdirectory(status)

add_executable(iwarp_command
  demo/demo.cpp
  demo/scenarios.cpp
  main.cpp
  rds/launch.cpp
  record/recording.cpp
  record/wait_file.cpp
  run/keeper.cpp
  run/launch.cpp
  run/run.cpp
  run/supervise.cpp
  states/dot.cpp
  states/text.cpp
  trace/trace.cpp)
set_target_properties(iwarp_command PROPERTIES OUTPUT_NAME iwarp)
target_link_libraries(iwarp_command PRIVATE iwarp_explain iwarp_connect iwarp_format CLI11::CLI11)
target_link_libraries(iwarp_command PRIVATE iwarp_bench iwarp_probe iwarp-probes)
target_link_libraries(iwarp_command PRIVATE iwarp_inventory iwarp_tools_status)
add_dependencies(iwarp_command iwarp-survey)
target_link_libraries(iwarp_command PRIVATE iwarp_rds_request)
add_dependencies(iwarp_command iwarp-rds-command)
# The device is linked for its table of options alone, and what else it needs would only slow the start.
target_link_options(iwarp_command PRIVATE LINKER:--as-needed)
add_dependencies(iwarp_command iwarp-dropin iwarp-recorder iwarp-rejecter iwarp-trace)

# Parsing the command line takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS IWARP_VERSION="${PROJECT_VERSION}")

# These have one thread, and work on strings and containers.
set(text_tools iwarp_command iwarp_bench iwarp_rds_request iwarp_explain iwarp_explain_diagnosis
  iwarp_explain_evidence iwarp_explain_joining iwarp_explain_output iwarp_explain_traces
  iwarp_tools_status)
iwarp_omit_race_checks(${text_tools} iwarp_explain_captures iwarp_probe)
iwarp_omit_pointer_checks(${text_tools} iwarp_inventory iwarp_tools_json iwarp_tools_output
  iwarp-rds-command)
