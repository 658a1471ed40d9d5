find_package(benchmark REQUIRED)

add_executable(benchmarks codecs.cpp formatters.cpp state_machine.cpp)
set_target_properties(benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_options(benchmarks PRIVATE -O2)
target_link_libraries(benchmarks PRIVATE iwarp_cm iwarp_format iwarp_wire benchmark::benchmark_main)
# Only to see that each one works.
add_test(NAME Benchmarks.Run COMMAND benchmarks --benchmark_min_time=0.001)
set_tests_properties(Benchmarks.Run PROPERTIES LABELS unprivileged TIMEOUT 120)

iwarp_add_test(allocation_test allocation_count.cpp allocation_test.cpp
  LIBRARIES iwarp-dropin iwarp_test_peers iwarp_test_support Threads::Threads)
target_compile_definitions(allocation_test PRIVATE $<$<BOOL:${IWARP_SANITIZE}>:IWARP_SANITIZED>)
