add_executable(features_driver driver.cpp)
target_link_libraries(features_driver PRIVATE orrery::orrery)
