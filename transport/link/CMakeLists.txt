iwarp_add_layer(iwarp_link kernel_tcp.cpp link.cpp socket.cpp tcp_stream.cpp)
target_link_libraries(iwarp_link PUBLIC iwarp_trace iwarp_wire)
