find_package(TBB REQUIRED)
target_link_libraries(orrery_ensemble PRIVATE TBB::tbb)
