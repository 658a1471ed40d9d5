iwarp_add_layer(iwarp_test_peers peers.cpp)
target_link_libraries(iwarp_test_peers PUBLIC PkgConfig::Rdmacm PkgConfig::Ibverbs GTest::gtest)

# Linked, not preloaded: the drop-in library comes ahead of rdma-core's libraries.
iwarp_add_test(dropin_test by_hand_test.cpp processes_test.cpp rdma_cm_test.cpp verbs_test.cpp
  LIBRARIES iwarp-dropin iwarp_test_peers iwarp_test_support)

iwarp_add_test(stock_programs_test stock_programs.cpp stock_programs_test.cpp
  LIBRARIES iwarp_test_support)
string(REGEX REPLACE "^[0-9]+\\.[0-9]+\\.([0-9]+).*" "\\1" rdma_core_release ${Rdmacm_VERSION})
target_compile_definitions(stock_programs_test PRIVATE RDMA_CORE_RELEASE=${rdma_core_release})
add_dependencies(stock_programs_test iwarp_command)

# Network namespaces need root.
iwarp_add_test(two_hosts_test stock_programs.cpp two_hosts_test.cpp
  LIBRARIES iwarp_test_support LABEL interop)
add_dependencies(two_hosts_test iwarp_command)
