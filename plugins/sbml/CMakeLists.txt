# Without libSBML, all works but importing.
find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(libsbml IMPORTED_TARGET libsbml)
endif()
if(NOT libsbml_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(orrery_libsbml MODULE ${sources})
target_include_directories(orrery_libsbml PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(orrery_libsbml PRIVATE PkgConfig::libsbml)
set_target_properties(orrery_libsbml PROPERTIES PREFIX "" OUTPUT_NAME sbml
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/orrery)
if(TARGET orrery)
  add_dependencies(orrery orrery_libsbml)
endif()
if(TARGET test_sbml)
  add_dependencies(test_sbml orrery_libsbml)
  # The tests run what they import.
  target_link_libraries(test_sbml PRIVATE orrery::orrery)
  target_include_directories(test_sbml PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endif()
