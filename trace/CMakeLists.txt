# The formatters stand alone, so that tools can print names without linking LTTng.
iwarp_add_layer(iwarp_format format.cpp notes.cpp)
target_link_libraries(iwarp_format PUBLIC iwarp_cm)

add_subdirectory(probes)
add_subdirectory(preload)

iwarp_add_layer(iwarp_trace
  call_events.cpp cm_events.cpp label.cpp providers.cpp rdma_events.cpp verb_events.cpp)
target_include_directories(iwarp_trace PUBLIC ${Ibverbs_INCLUDE_DIRS})
iwarp_add_layer(iwarp_trace_rds rds_events.cpp)
foreach(layer iwarp_trace iwarp_trace_rds)
  target_include_directories(${layer} PRIVATE ${LttngUst_INCLUDE_DIRS})
  target_link_libraries(${layer} PUBLIC iwarp_format iwarp-probes ${CMAKE_DL_LIBS})
endforeach()

# It reads LTTng's headers in a mode of its own.
set_source_files_properties(providers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(passthrough)
