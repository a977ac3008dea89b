# What `cmake --install` and CPack deliver. Each component is a Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The library is shared, so that its users need none of LLVM, SUNDIALS and the rest.
add_library(orrery_shared SHARED $<TARGET_OBJECTS:orrery_api>)
target_link_libraries(orrery_shared PRIVATE orrery_api)
target_compile_features(orrery_shared INTERFACE cxx_std_20)
orrery_export_only(orrery_shared ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(orrery_shared PROPERTIES OUTPUT_NAME orrery EXPORT_NAME orrery VERSION ${PROJECT_VERSION}
                                               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/orrery)
install(TARGETS orrery_shared EXPORT orrery INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS orrery_filters EXPORT orrery FILE_SET HEADERS)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/orrery TYPE INCLUDE)
install(EXPORT orrery NAMESPACE orrery:: FILE orrery-targets.cmake DESTINATION ${config})
write_basic_package_version_file(orrery-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES orrery-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/orrery-config-version.cmake DESTINATION ${config})

if(ORRERY_TESTS)
  set(consumer ${PROJECT_SOURCE_DIR}/tests/install/consumer)
  add_executable(test_shared_library ${consumer}/consumer.cpp)
  target_include_directories(test_shared_library PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(test_shared_library PRIVATE orrery_shared)
  add_test(NAME shared_library COMMAND test_shared_library ${consumer}/decay.src decay.svg)
endif()

if(NOT ORRERY_PROGRAM)
  return()
endif()

# The program finds the studio and the plug-ins from its own place, so they lie as they do in the build folder.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS orrery)
if(TARGET orrery-studio)
  install(TARGETS orrery-studio)
endif()
if(TARGET orrery_libsbml)
  install(TARGETS orrery_libsbml DESTINATION lib/orrery)
endif()
if(TARGET orrery_mpi)
  install(TARGETS orrery_mpi DESTINATION lib/orrery COMPONENT mpi)
endif()

add_custom_command(OUTPUT orrery.1.gz DEPENDS orrery man-page.sh VERBATIM
                   COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/man-page.sh $<TARGET_FILE:orrery> > orrery.1
                   COMMAND gzip -9nf orrery.1)
add_custom_target(orrery_man_page ALL DEPENDS orrery.1.gz)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/orrery.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME orrery)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
orrery_install_licences(${CMAKE_INSTALL_DOCDIR}/licences program)

if(ORRERY_TESTS)
  add_test(NAME shell_help COMMAND bash ${PROJECT_SOURCE_DIR}/tests/install/shell_help.sh $<TARGET_FILE:orrery>)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(Debian.cmake)
endif()
