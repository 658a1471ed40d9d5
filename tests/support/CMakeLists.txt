iwarp_add_layer(iwarp_test_support account.cpp files.cpp ports.cpp process.cpp)
set_property(SOURCE files.cpp PROPERTY COMPILE_DEFINITIONS
             IWARP_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}"
             IWARP_BUILD_DIRECTORY="${PROJECT_BINARY_DIR}")
