# The formatters stand alone, so that tools can print names without linking LTTng.
iwarp_add_layer(iwarp_format format.cpp)
target_link_libraries(iwarp_format PUBLIC iwarp_cm)

# Shared, because a process may hold libiwarp, the drop-in library and the tracer, and LTTng records
# each event once for every copy of its probe.
add_library(iwarp-probes SHARED node_number.cpp probes.cpp)
target_link_libraries(iwarp-probes PRIVATE iwarp_format PkgConfig::LttngUst)
target_link_options(iwarp-probes PRIVATE LINKER:--exclude-libs,ALL)

iwarp_add_layer(iwarp_trace call_events.cpp cm_events.cpp label.cpp providers.cpp rdma_events.cpp)
target_link_libraries(iwarp_trace
  PUBLIC iwarp_format iwarp-probes PkgConfig::LttngUst ${CMAKE_DL_LIBS})

iwarp_add_layer(iwarp_trace_rds rds_events.cpp)
target_link_libraries(iwarp_trace_rds
  PUBLIC iwarp_format iwarp-probes PkgConfig::LttngUst ${CMAKE_DL_LIBS})

# Each reads LTTng's headers in a mode of its own.
set_source_files_properties(probes.cpp providers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(passthrough)
