pkg_check_modules(Babeltrace REQUIRED IMPORTED_TARGET babeltrace2)

iwarp_add_layer(iwarp_explain_traces
  catalogue.cpp
  collector.cpp
  dispatcher.cpp
  end_events.cpp
  event.cpp
  event_type.cpp
  graph.cpp
  live_reader.cpp
  metadata.cpp
  omissions.cpp
  rds_events.cpp
  scratch_directory.cpp
  stream_file.cpp
  trace_reader.cpp
  view.cpp)
target_link_libraries(iwarp_explain_traces PUBLIC iwarp_explain_evidence PRIVATE PkgConfig::Babeltrace)
