iwarp_add_layer(iwarp_cm
  address.cpp
  closing.cpp
  context.cpp
  machine.cpp
  mpa_frame.cpp
  mpa_negotiation.cpp
  node.cpp
  opening.cpp
  outcome.cpp
  segment.cpp
  tcp_endpoint.cpp)
target_include_directories(iwarp_cm PUBLIC include)
target_link_libraries(iwarp_cm PUBLIC Boost::headers)

# Debug information for MSM's types takes minutes to write. The file holds no logic to debug.
set_source_files_properties(machine.cpp PROPERTIES COMPILE_OPTIONS "-g0;-O1")
