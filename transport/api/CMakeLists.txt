# libiwarp: the C++ API. Its progress thread never ends, so it must never be unloaded.
add_library(iwarp SHARED
  completion_queue.cpp
  connection.cpp
  connection_impl.cpp
  device.cpp
  listener.cpp
  memory.cpp
  queue_pair.cpp
  ready_descriptor.cpp
  roce_end.cpp)
add_library(iwarp::iwarp ALIAS iwarp)
target_compile_features(iwarp PUBLIC cxx_std_20)
target_include_directories(iwarp PUBLIC
  include ../connect/include ../core/include ../wire/include ${PROJECT_SOURCE_DIR}/cm/include)
target_link_libraries(iwarp PRIVATE iwarp_connect)
target_link_options(iwarp PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
