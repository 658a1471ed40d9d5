iwarp_add_layer(iwarp_explain_diagnosis
  case.cpp
  diagnose.cpp
  endings.cpp
  hangs.cpp
  infiniband_cm.cpp
  injected.cpp
  listeners.cpp
  local.cpp
  mpa.cpp
  program_view.cpp
  queue_pairs.cpp
  rds.cpp
  rds_words.cpp
  remarks.cpp
  stream.cpp
  surroundings.cpp)
target_link_libraries(iwarp_explain_diagnosis PUBLIC iwarp_explain_evidence)
