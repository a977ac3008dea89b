# What the installed parts have in common. packaging/ has the rest.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)

# orrery_export_only(TARGET MAP) hides every symbol that the linker's version script MAP does not list, so that
# our LLVM cannot meet another in the same process. It also adds the check of the processor.
function(orrery_export_only target map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${map})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(check ${PROJECT_SOURCE_DIR}/apps/processor_check.cpp)
    target_sources(${target} PRIVATE ${check})
    set_source_files_properties(${check} PROPERTIES COMPILE_OPTIONS -march=x86-64)
  endif()
endfunction()

# orrery_install_licences(FOLDER COMPONENT) installs the terms of the libraries that are built in or bundled, as
# far as the system has them.
function(orrery_install_licences folder component)
  install(FILES ${PROJECT_SOURCE_DIR}/third_party/uplot/LICENSE
          DESTINATION ${folder} RENAME uplot COMPONENT ${component})
  install(FILES ${PROJECT_SOURCE_DIR}/third_party/sleef/LICENSE
          DESTINATION ${folder} RENAME sleef-opencl COMPONENT ${component})
  foreach(name llvm-19 libsundials libeigen3 libnlopt libsleef libtbb libfmt libzstd nlohmann-json3 libcli11
               libxbyak libdragonbox libfast-float libutfcpp libedit libbsd libmd libncurses pybind11
               libsbml5 libxml2 libicu libbz2 liblzma)
    install(FILES /usr/share/doc/${name}-dev/copyright
            DESTINATION ${folder} RENAME ${name} COMPONENT ${component} OPTIONAL)
  endforeach()
endfunction()
