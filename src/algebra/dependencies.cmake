find_package(TBB REQUIRED)
target_link_libraries(orrery_algebra PRIVATE TBB::tbb)

# The short loops must be unrolled. No engine has to agree with these files, so the compiler may fuse.
target_compile_options(orrery_algebra PRIVATE -O3 -ffp-contract=fast)
