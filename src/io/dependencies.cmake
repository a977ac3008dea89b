find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
find_package(utf8cpp REQUIRED)
target_link_libraries(orrery_io PRIVATE dragonbox::dragonbox FastFloat::fast_float utf8cpp)
