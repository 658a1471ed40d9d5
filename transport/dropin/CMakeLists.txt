# libiwarp-dropin: preload it, or link it ahead of librdmacm and libibverbs. It lives inside other
# people's programs, so it is self-contained and exports only what it interposes.
add_library(iwarp-dropin SHARED
  cm/acknowledgements.cpp
  cm/commands.cpp
  cm/device_file.cpp
  cm/event_thread.cpp
  cm/event_types.cpp
  cm/id.cpp
  cm/id_events.cpp
  cm/roce_translation.cpp
  cm/translation.cpp
  event_queue.cpp
  faults.cpp
  entry_points.cpp
  libc/cancel.cpp
  libc/descriptors.cpp
  libc/exit.cpp
  libc/heap.cpp
  libc/mappings.cpp
  node_guid.cpp
  verbs/async_events.cpp
  verbs/buffers.cpp
  verbs/completions.cpp
  verbs/datagrams.cpp
  verbs/device.cpp
  verbs/gids.cpp
  verbs/memory.cpp
  verbs/posting.cpp
  verbs/queue_pairs.cpp
  verbs/resources.cpp
  verbs/shared_receives.cpp
  verbs/unknown_verbs.cpp
  verbs/unsupported.cpp
  verbs/vendor_verbs.cpp
  verbs/work_builder.cpp
  waits.cpp)
add_library(iwarp::dropin ALIAS iwarp-dropin)
target_compile_definitions(iwarp-dropin PRIVATE IWARP_VERSION="${PROJECT_VERSION}")
# The first redefines parts of the C library. The others include librdmacm's header, which cannot
# stand beside the kernel's.
set_source_files_properties(cm/device_file.cpp cm/acknowledgements.cpp cm/event_types.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(iwarp-dropin PRIVATE iwarp_connect)
iwarp_prepare_for_preloading(iwarp-dropin)
# Our own calls of `close` must not pass LTTng's, whose lock is taken before ours.
target_link_options(iwarp-dropin PRIVATE
  LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(iwarp-dropin PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# These redefine parts of the C library too. What we allocate may come from the program's own
# allocator, so our calls of `free` and `realloc` must not be bound to the ones here.
set_source_files_properties(libc/exit.cpp libc/heap.cpp libc/mappings.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_options(iwarp-dropin PRIVATE
  LINKER:--export-dynamic-symbol=free LINKER:--export-dynamic-symbol=realloc)

# So do these, which give the device its files. They make a translation unit of their own.
add_library(iwarp_dropin_files OBJECT
  libc/directories.cpp
  libc/names.cpp
  libc/open.cpp
  libc/searches.cpp
  libc/status.cpp
  sysfs/answers.cpp
  sysfs/attributes.cpp
  sysfs/handles.cpp
  sysfs/paths.cpp
  sysfs/tree.cpp)
target_link_libraries(iwarp_dropin_files PRIVATE iwarp_connect)
target_sources(iwarp-dropin PRIVATE $<TARGET_OBJECTS:iwarp_dropin_files>)
