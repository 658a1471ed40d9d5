iwarp_add_test(example_tests examples_test.cpp LIBRARIES iwarp_test_support)
add_dependencies(example_tests example_client example_server)
target_compile_definitions(example_tests PRIVATE
                           EXAMPLE_CLIENT="$<TARGET_FILE:example_client>"
                           EXAMPLE_SERVER="$<TARGET_FILE:example_server>")
