set(environment BUILD=${PROJECT_BINARY_DIR} VERSION=${PROJECT_VERSION} SOVERSION=${IWARP_SOVERSION}
                CXX=${CMAKE_CXX_COMPILER})

# Most install this build tree into a scratch directory.
foreach(check abi command_line consumers deb exports fetch_content headers key_value packages prefix product)
  add_test(NAME Packaging.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${check})
  set_tests_properties(Packaging.${check} PROPERTIES LABELS packaging TIMEOUT 1800
    ENVIRONMENT "${environment}")
endforeach()

# The build knows of these for the linter's sake.
add_library(public_layouts OBJECT EXCLUDE_FROM_ALL initialisers.cpp layouts.cpp)
target_link_libraries(public_layouts PRIVATE iwarp::iwarp iwarp::rds Boost::headers)
