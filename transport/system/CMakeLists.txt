iwarp_add_layer(iwarp_system fork.cpp)
target_link_libraries(iwarp_system PUBLIC Threads::Threads)
