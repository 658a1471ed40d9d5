iwarp_add_layer(iwarp_status messages.cpp)
target_link_libraries(iwarp_status PUBLIC iwarp_cm)
