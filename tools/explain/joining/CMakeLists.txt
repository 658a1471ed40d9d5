iwarp_add_layer(iwarp_explain_joining
  addresses.cpp by_hand.cpp clocks.cpp fallback.cpp finished.cpp layers.cpp matching.cpp
  merged_captures.cpp pairing.cpp queue_pair_peers.cpp traced_wire.cpp)
target_link_libraries(iwarp_explain_joining PUBLIC iwarp_explain_evidence)
