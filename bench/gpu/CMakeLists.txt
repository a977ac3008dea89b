add_executable(bench_gpu EXCLUDE_FROM_ALL hand_written.cpp)
target_link_libraries(bench_gpu PRIVATE orrery_opencl)
orrery_embed(bench_gpu kHandWritten ${CMAKE_CURRENT_SOURCE_DIR}/hand_written.cl)
