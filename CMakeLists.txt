cmake_minimum_required(VERSION 3.25)
project(iwarp VERSION 0.1.0 DESCRIPTION "iWARP in user space, traced" LANGUAGES C CXX)

option(IWARP_BUILD_TOOLS "Build the iwarp command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(IWARP_BUILD_TESTS "Build the tests (needs the tools)" ${PROJECT_IS_TOP_LEVEL})
option(IWARP_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# Each layer uses only those above it.
add_subdirectory(cm)
add_subdirectory(trace)
add_subdirectory(transport)

if(IWARP_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(examples)
endif()

if(IWARP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
