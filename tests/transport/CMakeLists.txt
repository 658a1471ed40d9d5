add_subdirectory(device)
add_subdirectory(wire)
add_subdirectory(dropin)
