# NLopt has a part under the LGPL, so it stays a shared library.
find_library(NLOPT_LIBRARY nlopt REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_link_libraries(orrery_study PRIVATE ${NLOPT_LIBRARY} Eigen3::Eigen)
set_source_files_properties(${folder}/distribution.cpp ${folder}/jacobian.cpp ${folder}/least_squares.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
