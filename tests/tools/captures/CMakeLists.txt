pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET libpcap)

iwarp_add_test(captures_test
  choice_test.cpp
  failures_test.cpp
  files_test.cpp
  flaws_test.cpp
  packets.cpp
  public_test.cpp
  siw_test.cpp
  streams_test.cpp
  verdict.cpp
  LIBRARIES iwarp_explain_captures iwarp_test_support nlohmann_json::nlohmann_json PkgConfig::Pcap)
add_dependencies(captures_test iwarp_command)
