find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(orrery ${sources})
target_link_libraries(orrery PRIVATE orrery::orrery CLI11::CLI11 fmt::fmt)

# At a fixed address, as GCC's own programs are. Relocating LLVM's tables would take a quarter of a short run.
target_link_options(orrery PRIVATE -no-pie)

# Static where possible, as each shared library adds to the time that `orrery run` takes to start.
find_library(EDIT_LIBRARY NAMES libedit.a edit REQUIRED)
target_link_libraries(orrery PRIVATE ${EDIT_LIBRARY})
foreach(needed tinfo bsd md)
  find_library(EDIT_${needed}_LIBRARY NAMES lib${needed}.a ${needed})
  if(EDIT_${needed}_LIBRARY)
    target_link_libraries(orrery PRIVATE ${EDIT_${needed}_LIBRARY})
  endif()
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(processor_check.cpp PROPERTIES COMPILE_OPTIONS -march=x86-64)
endif()

if(ORRERY_STUDIO)
  add_subdirectory(studio)
endif()
