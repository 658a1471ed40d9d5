iwarp_add_test(format_tests format_test.cpp
  LIBRARIES iwarp_format PkgConfig::Ibverbs PkgConfig::Rdmacm)

add_subdirectory(passthrough)
