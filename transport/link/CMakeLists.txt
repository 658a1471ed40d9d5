iwarp_add_layer(iwarp_link
  descriptor_room.cpp
  faulty_stream.cpp
  injector.cpp
  kernel_tcp.cpp
  link.cpp
  port_mapper.cpp
  segment/filters.cpp
  segment/privileges.cpp
  segment/raw_socket.cpp
  segment/repair.cpp
  segment/segment_listener.cpp
  segment/segment_tcp.cpp
  segment/demultiplexer.cpp
  socket.cpp
  spent_ports.cpp
  tcp_stream.cpp
  udp_socket.cpp
  keepalive.cpp)
target_link_libraries(iwarp_link PUBLIC iwarp_faults iwarp_progress iwarp_wire)

# The command links this file alone.
set_source_files_properties(segment/privileges.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
