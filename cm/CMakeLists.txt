iwarp_add_layer(iwarp_cm
  address.cpp
  closing.cpp
  context.cpp
  mpa_frame.cpp
  mpa_negotiation.cpp
  node.cpp
  opening.cpp
  outcome.cpp
  segment.cpp
  tcp_endpoint.cpp
  $<TARGET_OBJECTS:iwarp_machine>)
target_include_directories(iwarp_cm PUBLIC include)
target_link_libraries(iwarp_cm PUBLIC Boost::headers)

# Debug information for MSM's types takes minutes to write, and so does instrumenting them. The file
# holds no logic to debug or to check.
add_library(iwarp_machine OBJECT machine.cpp)
target_include_directories(iwarp_machine PRIVATE ${PROJECT_SOURCE_DIR} include)
target_link_libraries(iwarp_machine PRIVATE Boost::headers)
target_compile_options(iwarp_machine PRIVATE -g0 -O1)
set_target_properties(iwarp_machine PROPERTIES UNITY_BUILD OFF IWARP_UNINSTRUMENTED ON)
