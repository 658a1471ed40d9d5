# Each uses only those above it.
add_subdirectory(system)
add_subdirectory(progress)
add_subdirectory(wire)
add_subdirectory(faults)
add_subdirectory(status)
add_subdirectory(core)
add_subdirectory(link)
add_subdirectory(channels)
add_subdirectory(connect)
add_subdirectory(api)
add_subdirectory(dropin)
add_subdirectory(rds)

# Packing fields into vector registers loads across recent stores: see copy_slices().
foreach(target iwarp_core iwarp_channels iwarp iwarp-dropin)
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
endforeach()
