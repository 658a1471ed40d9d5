iwarp_add_test(trace_input_test
  damage_test.cpp
  formats_test.cpp
  joining_test.cpp
  live_test.cpp
  sessions_test.cpp
  LIBRARIES iwarp_explain_traces tools_test_helpers Threads::Threads)
add_dependencies(trace_input_test iwarp_command burst mishaps slow_starter)

# Network namespaces need root.
iwarp_add_test(relayed_hosts_test relayed_hosts_test.cpp
  LIBRARIES tools_test_helpers LABEL interop)
add_dependencies(relayed_hosts_test iwarp_command)
