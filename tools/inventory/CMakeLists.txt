# file/ and survey/ yield records/, comparison/ finds the differences, and output/ shows them.
pkg_check_modules(IbManagement REQUIRED IMPORTED_TARGET libibnetdisc libibmad libibumad)

add_library(iwarp-survey MODULE
  survey/devices.cpp survey/fabric.cpp survey/local_records.cpp survey/module.cpp)
target_link_libraries(iwarp-survey PRIVATE
  iwarp_tools_common PkgConfig::Ibverbs PkgConfig::IbManagement)

iwarp_add_layer(iwarp_inventory
  commands.cpp
  comparison/causes.cpp
  comparison/comparison.cpp
  comparison/matching.cpp
  comparison/scope.cpp
  file/lines.cpp
  file/reader.cpp
  file/values.cpp
  file/writer.cpp
  output/columns.cpp
  output/findings.cpp
  output/json.cpp
  output/summary.cpp
  output/table.cpp
  records/directory.cpp
  records/spelling.cpp)
target_link_libraries(iwarp_inventory PUBLIC iwarp_tools_output PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
