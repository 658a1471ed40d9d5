iwarp_add_test(trace_input_test
  ../helpers.cpp
  damage_test.cpp
  daemons.cpp
  joining_test.cpp
  live_test.cpp
  sessions_test.cpp
  LIBRARIES iwarp_explain iwarp_test_support Threads::Threads)
add_dependencies(trace_input_test iwarp_command burst mishaps)

# Network namespaces need root.
iwarp_add_test(relayed_hosts_test ../helpers.cpp daemons.cpp relayed_hosts_test.cpp
  LIBRARIES iwarp_explain iwarp_test_support LABEL interop)
add_dependencies(relayed_hosts_test iwarp_command)
