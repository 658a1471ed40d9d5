iwarp_add_layer(iwarp_device
  adapter.cpp
  connections/connection.cpp
  connections/listener.cpp
  connections/switchboards.cpp
  engine.cpp
  memory/region.cpp
  memory/slices.cpp
  memory/stag_table.cpp
  option_table.cpp
  outages.cpp
  progress.cpp
  queue_pair.cpp
  queues/completion_queue.cpp
  queues/receive_queue.cpp
  queues/send_queue.cpp
  queues/verbs_values.cpp
  stream/placement.cpp
  stream/receiver.cpp
  stream/segmenter.cpp
  stream/stream_state.cpp
  stream/transmitter.cpp
  stream/work_queues.cpp)
target_include_directories(iwarp_device PUBLIC include ${Ibverbs_INCLUDE_DIRS})
target_link_libraries(iwarp_device PUBLIC iwarp_link Threads::Threads)

# The command links this file alone.
set_source_files_properties(option_table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# libiwarp: the C++ API. Its progress thread never ends, so it must never be unloaded.
add_library(iwarp SHARED api/connection.cpp api/queues.cpp)
add_library(iwarp::iwarp ALIAS iwarp)
target_compile_features(iwarp PUBLIC cxx_std_20)
target_include_directories(iwarp PUBLIC include ../wire/include ${PROJECT_SOURCE_DIR}/cm/include)
target_link_libraries(iwarp PRIVATE iwarp_device)
target_link_options(iwarp PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
