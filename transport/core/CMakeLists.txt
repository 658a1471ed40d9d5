iwarp_add_layer(iwarp_core
  context.cpp
  device.cpp
  memory/address_space.cpp
  memory/backing.cpp
  memory/bounce.cpp
  memory/locked_pages.cpp
  memory/region.cpp
  memory/slices.cpp
  memory/stag_table.cpp
  profile.cpp
  queue_pair.cpp
  queues/completion_queue.cpp
  queues/receive_queue.cpp
  queues/send_queue.cpp
  requester.cpp
  responder.cpp
  state_table.cpp)
target_include_directories(iwarp_core PUBLIC include ${Ibverbs_INCLUDE_DIRS})
target_link_libraries(iwarp_core PUBLIC iwarp_progress iwarp_wire)
