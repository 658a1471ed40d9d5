pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET libpcap)

iwarp_add_layer(iwarp_test_captures packets.cpp roce_packets.cpp verdict.cpp)
target_link_libraries(iwarp_test_captures
  PUBLIC iwarp_explain iwarp_test_support nlohmann_json::nlohmann_json GTest::gmock
  PRIVATE PkgConfig::Pcap)
add_dependencies(iwarp_test_captures iwarp_command)

iwarp_add_test(captures_test
  choice_test.cpp
  failures_test.cpp
  files_test.cpp
  flaws_test.cpp
  folders_test.cpp
  public_test.cpp
  queue_pairs_test.cpp
  rxe_test.cpp
  siw_test.cpp
  streams_test.cpp
  LIBRARIES iwarp_test_captures)

iwarp_add_test(captures_tshark_test tshark_test.cpp LIBRARIES iwarp_test_captures LABEL interop TIMEOUT 600)
