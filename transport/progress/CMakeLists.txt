iwarp_add_layer(iwarp_progress engine.cpp engine_polling.cpp engine_thread.cpp
                poll_list.cpp progress.cpp scheduler.cpp timer_queue.cpp)
target_link_libraries(iwarp_progress PUBLIC iwarp_system iwarp_trace)
