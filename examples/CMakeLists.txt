set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

function(iwarp_add_example name library)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ${library})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()

iwarp_add_example(client iwarp::iwarp)
iwarp_add_example(server iwarp::iwarp)
iwarp_add_example(datagrams iwarp::rds)
add_subdirectory(key_value)
