find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(LttngCtl REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)

# A program that only the command runs.
function(iwarp_add_helper name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
endfunction()

iwarp_add_layer(iwarp_tools_common
  common/child.cpp common/installation.cpp common/terminal.cpp common/loopback_port.cpp)
target_link_libraries(iwarp_tools_common PUBLIC fmt::fmt)

iwarp_add_helper(iwarp-recorder
  record/daemon.cpp record/identity.cpp record/recorder_main.cpp record/session.cpp)
target_link_libraries(iwarp-recorder PRIVATE iwarp_tools_common PkgConfig::LttngCtl)

iwarp_add_helper(iwarp-rejecter demo/rejecter_main.cpp)
target_include_directories(iwarp-rejecter PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(iwarp-rejecter PRIVATE iwarp)

add_subdirectory(bench)
add_subdirectory(explain)
add_subdirectory(probe)

add_executable(iwarp_command
  demo/demo.cpp
  demo/scenes.cpp
  main.cpp
  record/recording.cpp
  record/wait_file.cpp
  run/launch.cpp
  run/run.cpp
  run/supervise.cpp
  states/dot.cpp
  states/text.cpp
  trace/trace.cpp)
set_target_properties(iwarp_command PROPERTIES OUTPUT_NAME iwarp)
target_link_libraries(iwarp_command PRIVATE iwarp_explain iwarp_device iwarp_format CLI11::CLI11)
target_link_libraries(iwarp_command PRIVATE iwarp_bench iwarp_probe)
# The device is linked for its table of options alone; LTTng-UST, which it needs, is slow to load.
target_link_options(iwarp_command PRIVATE LINKER:--as-needed)
add_dependencies(iwarp_command iwarp-dropin iwarp-recorder iwarp-rejecter iwarp-trace)

# Parsing the command line takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS IWARP_VERSION="${PROJECT_VERSION}")
