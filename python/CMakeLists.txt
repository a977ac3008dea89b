# The package is put together in the build folder, so that the tests can import it from there.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
Python_add_library(orrery_python MODULE WITH_SOABI ${sources})
target_link_libraries(orrery_python PRIVATE orrery::orrery pybind11::headers)
# binding/gil.cpp says why.
target_link_options(orrery_python PRIVATE LINKER:--wrap=__cxa_atexit)
orrery_export_only(orrery_python ${CMAKE_CURRENT_SOURCE_DIR}/binding/exports.map)
set(package ${CMAKE_CURRENT_BINARY_DIR}/orrery)
set_target_properties(orrery_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/orrery orrery/*.py*)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/orrery/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(TARGET orrery_libsbml)
  add_dependencies(orrery_python orrery_libsbml)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib/orrery ${package}/plugins SYMBOLIC)
endif()

if(SKBUILD)
  install(TARGETS orrery_python DESTINATION orrery COMPONENT python)
  if(TARGET orrery_libsbml)
    install(TARGETS orrery_libsbml DESTINATION orrery/plugins COMPONENT python)
  endif()
  orrery_install_licences(${SKBUILD_METADATA_DIR}/licenses python)
endif()

if(ORRERY_TESTS)
  add_test(NAME python COMMAND Python::Interpreter -B -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(python PROPERTIES ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};MPLBACKEND=Agg")
endif()
