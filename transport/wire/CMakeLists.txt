iwarp_add_layer(iwarp_wire control.cpp crc32c.cpp datagram.cpp ddp.cpp fpdu.cpp fpdu_batch.cpp rdmap.cpp
                terminate.cpp violation.cpp)
target_include_directories(iwarp_wire PUBLIC include)
target_link_libraries(iwarp_wire PUBLIC iwarp_cm PRIVATE PkgConfig::Isal)
