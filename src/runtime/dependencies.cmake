find_package(TBB REQUIRED)
target_link_libraries(orrery_runtime PRIVATE TBB::tbb)
