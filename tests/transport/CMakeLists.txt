add_subdirectory(device)
add_subdirectory(wire)
add_subdirectory(link)
add_subdirectory(dropin)
