# An outside project. It fetches iwarp if IWARP_URL is set, and else looks for an installed one.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(IWARP_URL)
  include(FetchContent)
  FetchContent_Declare(iwarp GIT_REPOSITORY ${IWARP_URL} GIT_TAG main)
  FetchContent_MakeAvailable(iwarp)
else()
  find_package(iwarp 0.1 REQUIRED)
endif()

add_executable(client client.cpp)
target_link_libraries(client PRIVATE iwarp::iwarp)
add_executable(datagrams datagrams.cpp)
target_link_libraries(datagrams PRIVATE iwarp::rds)
add_executable(devices devices.cpp)
target_link_libraries(devices PRIVATE iwarp::dropin ibverbs)
