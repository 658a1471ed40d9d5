iwarp_add_layer(iwarp_system bias.cpp fork.cpp mutex.cpp)
target_link_libraries(iwarp_system PUBLIC iwarp-probes Threads::Threads)
