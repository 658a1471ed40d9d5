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
  outline_json.cpp
  outline_tsdl.cpp
  process_events.cpp
  queue_pair_table.cpp
  rds_events.cpp
  scratch_directory.cpp
  stream_file.cpp
  trace_reader.cpp
  view.cpp)
target_link_libraries(iwarp_explain_traces PUBLIC iwarp_explain_evidence
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::Babeltrace)
# Babeltrace 2.1 brought CTF 2, and with it version 1 of the protocol between its components.
target_compile_definitions(iwarp_explain_traces PUBLIC
  IWARP_READS_CTF_2=$<VERSION_GREATER_EQUAL:${Babeltrace_VERSION},2.1>)
