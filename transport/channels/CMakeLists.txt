iwarp_add_layer(iwarp_channels
  datagram/channel.cpp
  datagram/multicast.cpp
  datagram/receiver.cpp
  datagram/sender.cpp
  iwarp/answers.cpp
  iwarp/channel.cpp
  iwarp/placement.cpp
  iwarp/receiver.cpp
  iwarp/segmenter.cpp
  iwarp/shared_path.cpp
  iwarp/stream_state.cpp
  iwarp/transmitter.cpp
  loopback/channel.cpp
  shm/channel.cpp
  shm/datagram_ring.cpp
  shm/memory.cpp)
target_link_libraries(iwarp_channels PUBLIC iwarp_core iwarp_link)
