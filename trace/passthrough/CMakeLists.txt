# libiwarp-trace: preload it, ahead of the drop-in library if that is used too. It does not link
# rdma-core, so a process that has no use for RDMA does not load it.
add_library(iwarp-trace SHARED
  close.cpp
  cm_call.cpp
  data_path.cpp
  forwarding.cpp
  rdma_cm.cpp
  registry.cpp
  verbs.cpp)
target_include_directories(iwarp-trace PRIVATE ${Ibverbs_INCLUDE_DIRS} ${Rdmacm_INCLUDE_DIRS})
target_link_libraries(iwarp-trace PRIVATE iwarp_trace Threads::Threads)
iwarp_prepare_for_preloading(iwarp-trace)
# Devices keep pointers into it, so it must never be unloaded.
target_link_options(iwarp-trace PRIVATE
  LINKER:-z,nodelete LINKER:--exclude-libs,ALL
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(iwarp-trace PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
