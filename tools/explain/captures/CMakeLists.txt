find_package(ZLIB REQUIRED)
pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET libpcap)

iwarp_add_layer(iwarp_explain_captures
  capture_file.cpp
  capture_reader.cpp
  flow.cpp
  flow_table.cpp
  fpdu_scanner.cpp
  interfaces.cpp
  opening.cpp
  packet.cpp
  reassembler.cpp
  replay.cpp
  replayed_end.cpp
  side.cpp
  stream_facts.cpp)
target_link_libraries(iwarp_explain_captures
  PUBLIC iwarp_explain_evidence PRIVATE PkgConfig::Pcap ZLIB::ZLIB)
