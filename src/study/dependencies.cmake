# NLopt has a part under the LGPL, so it stays a shared library.
find_library(NLOPT_LIBRARY nlopt REQUIRED)
find_package(Threads REQUIRED)
target_link_libraries(orrery_study PRIVATE ${NLOPT_LIBRARY} Threads::Threads)
set_source_files_properties(${folder}/distribution.cpp PROPERTIES COMPILE_OPTIONS -O3)
