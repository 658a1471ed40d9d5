add_library(output_samples STATIC samples.cpp)
target_link_libraries(output_samples PUBLIC iwarp_explain_output)

iwarp_add_test(output_test
  command_test.cpp
  filter_test.cpp
  follow_test.cpp
  json_test.cpp
  ladder_test.cpp
  output_file_test.cpp
  progress_bar_test.cpp
  text_test.cpp
  LIBRARIES output_samples tools_test_helpers nlohmann_json::nlohmann_json)
add_dependencies(output_test iwarp_command)

# Chromium is a big package, which scripts/test should not bring.
iwarp_add_test(page_test browser.cpp page_test.cpp
  LIBRARIES output_samples iwarp_test_support nlohmann_json::nlohmann_json LABEL interop)
add_dependencies(page_test iwarp_command)
