# The protocol: no verb, thread or clock.
iwarp_add_layer(iwarp_rds_protocol
  protocol/greeting.cpp
  protocol/header.cpp
  protocol/host.cpp
  protocol/outbox.cpp
  protocol/payload.cpp
  protocol/policy.cpp
  protocol/session.cpp
  protocol/session_input.cpp
  protocol/session_output.cpp
  protocol/snapshot_codec.cpp)
target_include_directories(iwarp_rds_protocol PUBLIC include)
target_link_libraries(iwarp_rds_protocol PUBLIC iwarp_cm)

# libiwarp-rds: runs on whatever device rdma-core finds, which is ours under `iwarp run`.
add_library(iwarp-rds SHARED
  api.cpp
  exit_drain.cpp
  info/client.cpp
  info/server.cpp
  node_state.cpp
  peer.cpp
  peer_table.cpp
  progress.cpp
  rdma/connection.cpp
  rdma/device.cpp
  rdma/fabric.cpp
  rdma/ring_share.cpp
  readiness.cpp
  socket_state.cpp)
add_library(iwarp::rds ALIAS iwarp-rds)
target_compile_features(iwarp-rds PUBLIC cxx_std_20)
target_include_directories(iwarp-rds PUBLIC include ${PROJECT_SOURCE_DIR}/cm/include)
target_link_libraries(iwarp-rds PRIVATE
  iwarp_rds_protocol iwarp_trace_rds PkgConfig::Rdmacm PkgConfig::Ibverbs Threads::Threads)
target_link_options(iwarp-rds PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(iwarp-rds PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
