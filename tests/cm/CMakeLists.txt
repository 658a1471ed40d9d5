iwarp_add_test(cm_tests
  abortive_close_test.cpp
  active_open_test.cpp
  address_test.cpp
  invariants_test.cpp
  mpa_frame_test.cpp
  mpa_negotiation_test.cpp
  orderly_close_test.cpp
  parse_number_test.cpp
  passive_open_test.cpp
  row_coverage.cpp
  script.cpp
  table_test.cpp
  LIBRARIES iwarp_cm iwarp_format)

# CTest gives each test a process of its own, and row_coverage.cpp needs to see them all in one.
add_test(NAME Table.ScriptsTakeEveryRow COMMAND cm_tests --gtest_filter=* --gtest_brief=1)
set_tests_properties(Table.ScriptsTakeEveryRow PROPERTIES LABELS unprivileged TIMEOUT 120)

iwarp_add_test(tcp_endpoint_tests tcp_endpoint_test.cpp LIBRARIES iwarp_cm)
