find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_link_libraries(orrery_analysis PRIVATE Eigen3::Eigen)
