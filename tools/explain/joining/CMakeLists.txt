iwarp_add_layer(iwarp_explain_joining
  addresses.cpp clocks.cpp fallback.cpp layers.cpp matching.cpp merged_captures.cpp pairing.cpp
  ripeness.cpp traced_wire.cpp)
target_link_libraries(iwarp_explain_joining PUBLIC iwarp_explain_evidence)
