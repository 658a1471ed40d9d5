pkg_check_modules(Babeltrace REQUIRED IMPORTED_TARGET babeltrace2)

iwarp_add_layer(iwarp_explain_traces
  collector.cpp
  damage_guards.cpp
  end_events.cpp
  event.cpp
  trace_reader.cpp)
target_link_libraries(iwarp_explain_traces PUBLIC iwarp_explain_evidence PRIVATE PkgConfig::Babeltrace)
