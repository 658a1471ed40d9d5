# It only starts programs and does sums, so it is built for a short build.
iwarp_add_layer(iwarp_bench
  bench.cpp
  capture.cpp
  json.cpp
  machine.cpp
  outputs.cpp
  rig.cpp
  rows.cpp
  text.cpp
  trials.cpp
  verdict.cpp)
target_compile_options(iwarp_bench PRIVATE -O0)
target_link_libraries(iwarp_bench PUBLIC iwarp_tools_common PRIVATE iwarp_tools_output)

iwarp_add_helper(iwarp-bench-peer
  peer/api_station.cpp peer/crowd.cpp peer/interfaces.cpp peer/main.cpp peer/memory.cpp
  peer/station.cpp peer/tcp.cpp peer/works.cpp)
target_include_directories(iwarp-bench-peer PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(iwarp-bench-peer PRIVATE iwarp::iwarp PkgConfig::Rdmacm PkgConfig::Ibverbs)

iwarp_add_helper(iwarp-bench-rds peer/main.cpp peer/rds.cpp)
target_include_directories(iwarp-bench-rds PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(iwarp-bench-rds PRIVATE iwarp::rds)

iwarp_add_helper(iwarp-bench-starts peer/starts.cpp)
target_include_directories(iwarp-bench-starts PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(iwarp_bench iwarp-bench-peer iwarp-bench-rds iwarp-bench-starts)
