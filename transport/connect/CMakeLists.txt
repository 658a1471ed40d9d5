iwarp_add_layer(iwarp_connect
  by_hand/identity.cpp
  by_hand/hello.cpp
  by_hand/iwarp_rendezvous.cpp
  by_hand/rendezvous.cpp
  by_hand/same_user.cpp
  connection.cpp
  listener.cpp
  listener_name.cpp
  live/device_commands.cpp
  live/server.cpp
  live/snapshot_builder.cpp
  network_device.cpp
  option_table.cpp
  outages.cpp
  roce/call.cpp
  roce/datagram_router.cpp
  roce/gid_table.cpp
  roce/rendezvous.cpp
  demultiplexers.cpp)
target_include_directories(iwarp_connect PUBLIC include)
target_link_libraries(iwarp_connect PUBLIC iwarp_channels iwarp_status)

# The command links this file alone.
set_source_files_properties(option_table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
