# These put themselves in a user and network namespace. A process has one device, so each mode has a
# program of its own.
function(iwarp_add_roce_test name strict)
  iwarp_add_test(${name} ../link/own_network.cpp rig.cpp habits_test.cpp ${ARGN}
    LIBRARIES iwarp-dropin iwarp_test_peers iwarp_test_support)
  target_compile_definitions(${name} PRIVATE TEST_IS_STRICT=${strict})
endfunction()
iwarp_add_roce_test(roce_test 0
  datagram_test.cpp device_test.cpp rdma_cm_test.cpp stranger_test.cpp unreliable_test.cpp)
iwarp_add_roce_test(strict_roce_test 1)

iwarp_add_test(roce_programs_test ../dropin/stock_programs.cpp programs_test.cpp
  LIBRARIES iwarp_test_support LABEL interop TIMEOUT 300)
add_dependencies(roce_programs_test iwarp_command)
