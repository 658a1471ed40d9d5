iwarp_add_layer(iwarp_faults plan.cpp spec.cpp words.cpp)
target_link_libraries(iwarp_faults PUBLIC iwarp_format iwarp_wire)
target_include_directories(iwarp_faults PRIVATE ${Ibverbs_INCLUDE_DIRS})
