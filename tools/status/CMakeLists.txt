iwarp_add_layer(iwarp_tools_status commands.cpp json.cpp query.cpp stalls.cpp text.cpp)
target_link_libraries(iwarp_tools_status PUBLIC iwarp_faults iwarp_status iwarp_tools_output)
target_include_directories(iwarp_tools_status PUBLIC ${Ibverbs_INCLUDE_DIRS})
