iwarp_add_layer(iwarp_explain_evidence
  connection.cpp end.cpp named.cpp process.cpp queue_pair.cpp recording.cpp
  traced_queue_pair.cpp)
target_include_directories(iwarp_explain_evidence PUBLIC ${Ibverbs_INCLUDE_DIRS})
target_link_libraries(iwarp_explain_evidence PUBLIC iwarp_tools_output)
