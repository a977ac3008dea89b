find_package(Eigen3 REQUIRED NO_MODULE)
add_executable(bench_algebra EXCLUDE_FROM_ALL compare.cpp)
target_link_libraries(bench_algebra PRIVATE orrery_algebra Eigen3::Eigen)
target_compile_options(bench_algebra PRIVATE -O3 -ffp-contract=fast -ffinite-math-only)
