# A project of its own too, against an installed iwarp.
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET iwarp::iwarp)
  project(key_value CXX)
  find_package(iwarp 0.1 REQUIRED)
  find_package(Boost 1.81 REQUIRED CONFIG)
  find_package(Threads REQUIRED)
endif()

foreach(program server client load)
  add_executable(kv-${program} ${program}.cpp)
  target_link_libraries(kv-${program} PRIVATE iwarp::iwarp Boost::headers Threads::Threads)
endforeach()
