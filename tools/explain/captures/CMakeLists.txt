find_package(ZLIB REQUIRED)
pkg_check_modules(Archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET libpcap)

iwarp_add_layer(iwarp_explain_captures
  capture_file.cpp
  capture_reader.cpp
  decompressor.cpp
  flow.cpp
  flow_table.cpp
  fpdu_scanner.cpp
  infiniband/connections.cpp
  infiniband/duplicate_filter.cpp
  infiniband/headers.cpp
  infiniband/link_events.cpp
  infiniband/mad.cpp
  infiniband/partners.cpp
  infiniband/requests.cpp
  infiniband/responses.cpp
  infiniband/seen_psns.cpp
  infiniband/stalls.cpp
  infiniband/steps.cpp
  infiniband/traffic.cpp
  interfaces.cpp
  opening.cpp
  packet.cpp
  reassembler.cpp
  replay.cpp
  replayed_end.cpp
  side.cpp
  stream_facts.cpp)
target_link_libraries(iwarp_explain_captures
  PUBLIC iwarp_explain_evidence PRIVATE PkgConfig::Archive PkgConfig::Pcap ZLIB::ZLIB)
