# libiwarp-lttng: the probes, and through them LTTng, which starts threads as it is loaded.
add_library(iwarp-lttng MODULE module.cpp)
target_link_libraries(iwarp-lttng PRIVATE iwarp_format PkgConfig::LttngUst)
target_link_options(iwarp-lttng PRIVATE LINKER:--exclude-libs,ALL)

# libiwarp-probes loads it at the first use of RDMA. Shared, because a process may hold libiwarp, the
# drop-in library and the tracer, and they need one set of probes and of node numbers. Every process
# under `iwarp run` loads it, so it makes do with the C library.
add_library(iwarp-probes SHARED
  fork.cpp
  fresh_stacks.cpp
  last_thread.cpp
  loader.cpp
  node_number.cpp
  recorder.cpp
  wait_files.cpp)
target_compile_options(iwarp-probes PRIVATE -fno-exceptions)
target_compile_definitions(iwarp-probes PRIVATE IWARP_MODULE="$<TARGET_FILE_NAME:iwarp-lttng>")
target_include_directories(iwarp-probes PRIVATE ${LttngUst_INCLUDE_DIRS})
target_link_libraries(iwarp-probes PRIVATE iwarp_format Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(iwarp-probes PRIVATE LINKER:--as-needed LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(iwarp-probes PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(iwarp-probes iwarp-lttng)
