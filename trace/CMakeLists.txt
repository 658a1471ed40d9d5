# The formatters stand alone, so that tools can print names without linking LTTng.
iwarp_add_layer(iwarp_format format.cpp)
target_link_libraries(iwarp_format PUBLIC iwarp_cm)

iwarp_add_layer(iwarp_trace cm_events.cpp providers.cpp rdma_events.cpp)
target_link_libraries(iwarp_trace PUBLIC iwarp_format PkgConfig::LttngUst ${CMAKE_DL_LIBS})
