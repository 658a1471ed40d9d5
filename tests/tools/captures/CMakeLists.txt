pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET libpcap)

set(sources
  choice_test.cpp
  failures_test.cpp
  files_test.cpp
  flaws_test.cpp
  packets.cpp
  siw_test.cpp
  streams_test.cpp
  verdict.cpp)

# The samples of the Wireshark wiki are under the GPL, and so not in this tree.
set(public "$ENV{IWARP_PUBLIC_CAPTURES}")
if(NOT public)
  set(public ${PROJECT_SOURCE_DIR}/../shared/captures/public)
endif()
if(IS_DIRECTORY ${public})
  list(APPEND sources public_test.cpp)
  set_property(SOURCE public_test.cpp PROPERTY COMPILE_DEFINITIONS IWARP_PUBLIC_CAPTURES="${public}")
endif()

iwarp_add_test(captures_test ${sources} LIBRARIES
  iwarp_explain_captures iwarp_test_support nlohmann_json::nlohmann_json PkgConfig::Pcap)
add_dependencies(captures_test iwarp_command)
