# file/ and survey/ yield records/, comparison/ finds the differences, and output/ shows them.
pkg_check_modules(IbManagement REQUIRED IMPORTED_TARGET libibnetdisc libibmad libibumad)

add_library(iwarp-survey MODULE
  survey/devices.cpp
  survey/extended_speeds.cpp
  survey/fabric.cpp
  survey/fabric_counters.cpp
  survey/local_counters.cpp
  survey/local_records.cpp
  survey/module.cpp)
target_link_libraries(iwarp-survey PRIVATE
  iwarp_tools_common PkgConfig::Ibverbs PkgConfig::IbManagement)

iwarp_add_layer(iwarp_inventory
  cache.cpp
  commands.cpp
  comparison/causes.cpp
  comparison/comparison.cpp
  comparison/matching.cpp
  comparison/scope.cpp
  comparison/slow_links.cpp
  file/lines.cpp
  file/listing.cpp
  file/listing_lines.cpp
  file/other_kinds.cpp
  file/reader.cpp
  file/records_parser.cpp
  file/topology.cpp
  file/values.cpp
  file/writer.cpp
  output/findings.cpp
  output/json.cpp
  output/link_report.cpp
  output/summary.cpp
  output/table.cpp
  records/directory.cpp
  records/rates.cpp
  records/spelling.cpp)
target_link_libraries(iwarp_inventory PUBLIC iwarp_tools_output PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
