# include/orrery/filters.hpp is committed, so that a game needs nothing else. Building the tests renews it.
set(exported ${PROJECT_BINARY_DIR}/filters.hpp)
add_custom_command(
  OUTPUT ${exported}
  COMMAND orrery export --library --cpp ${exported}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${exported} ${PROJECT_SOURCE_DIR}/include/orrery/filters.hpp
  DEPENDS orrery)
add_custom_target(filters_header DEPENDS ${exported})
add_dependencies(test_api filters_header)
