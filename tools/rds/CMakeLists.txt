# Parsing the command line takes no time, but optimising the parser does.
iwarp_add_layer(iwarp_rds_request quantities.cpp request.cpp)
target_compile_options(iwarp_rds_request PRIVATE -O0)
target_link_libraries(iwarp_rds_request PRIVATE CLI11::CLI11)

iwarp_add_layer(iwarp_rds_payload stress/payload.cpp)
target_link_libraries(iwarp_rds_payload PUBLIC Boost::headers)

iwarp_add_helper(iwarp-rds-command
  console.cpp
  helper_main.cpp
  info.cpp
  json.cpp
  nodes.cpp
  ping.cpp
  stress/peer.cpp
  stress/side.cpp
  stress/stress.cpp
  stress/task.cpp)
set_target_properties(iwarp-rds-command PROPERTIES OUTPUT_NAME iwarp-rds)
target_link_libraries(iwarp-rds-command PRIVATE
  iwarp::rds iwarp_rds_payload iwarp_rds_request iwarp_tools_common iwarp_tools_json)
