foreach(example client server)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE iwarp::iwarp)
  set_target_properties(example_${example} PROPERTIES
                        OUTPUT_NAME ${example} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()
