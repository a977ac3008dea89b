add_executable(features_driver driver.cpp)
target_link_libraries(features_driver PRIVATE orrery::orrery)

# peer.py builds its own copy of each. This target is for editors and the linter.
find_package(Eigen3 REQUIRED NO_MODULE)
file(GLOB peers CONFIGURE_DEPENDS peers/*.cpp)
add_library(features_peers OBJECT EXCLUDE_FROM_ALL ${peers})
set_target_properties(features_peers PROPERTIES CXX_STANDARD 17)
target_link_libraries(features_peers PRIVATE Eigen3::Eigen)
