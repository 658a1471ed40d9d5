cmake_minimum_required(VERSION 3.25)
project(iwarp VERSION 0.1.0 DESCRIPTION "iWARP in user space, traced" LANGUAGES C CXX)

option(IWARP_BUILD_TOOLS "Build the iwarp command and the examples" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(IWARP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} IWARP_BUILD_TOOLS OFF)
option(IWARP_WERROR "Treat compiler warnings as errors" OFF)
set(IWARP_SANITIZE "" CACHE STRING "Instrument the code: address, thread or fuzzer")

include(cmake/Toolchain.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Dependencies.cmake)

# Each layer uses only those above it.
add_subdirectory(cm)
add_subdirectory(trace)
add_subdirectory(transport)

if(IWARP_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(examples)
endif()

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

if(IWARP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
