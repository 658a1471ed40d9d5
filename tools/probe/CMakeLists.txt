iwarp_add_layer(iwarp_probe
  channel.cpp
  checks.cpp
  json.cpp
  malformed.cpp
  opening.cpp
  probe.cpp
  reply_rules.cpp
  session.cpp
  stream.cpp
  text.cpp)
target_link_libraries(iwarp_probe PUBLIC iwarp_tools_output)
