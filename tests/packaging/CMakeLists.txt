# Each installs this build tree into a scratch directory, except the one that fetches the sources.
foreach(check command_line consumers deb exports fetch_content prefix)
  add_test(NAME Packaging.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${check})
  set_tests_properties(Packaging.${check} PROPERTIES LABELS packaging TIMEOUT 1800
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};VERSION=${PROJECT_VERSION};CXX=${CMAKE_CXX_COMPILER}")
endforeach()
