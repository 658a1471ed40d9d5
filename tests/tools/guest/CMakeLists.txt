# In a sanitized build every program has a sanitizer's runtime, and no room for another.
if(IWARP_SANITIZE)
  return()
endif()

foreach(sanitizer address thread)
  iwarp_add_host(host_under_${sanitizer})
  target_compile_options(host_under_${sanitizer} PRIVATE -fsanitize=${sanitizer})
  target_link_options(host_under_${sanitizer} PRIVATE -fsanitize=${sanitizer})
endforeach()

iwarp_add_host(host_with_lttng)
target_compile_definitions(host_with_lttng PRIVATE HOST_USES_LTTNG)
target_link_libraries(host_with_lttng PRIVATE PkgConfig::LttngUst)

iwarp_add_test(guest_test guest_test.cpp LIBRARIES tools_test_helpers)
add_dependencies(guest_test iwarp_command host host_under_address host_under_thread host_with_lttng)
