# Linked statically, to keep the start quick. KLU is under the LGPL, and is loaded on use.
find_library(CVODE_ARCHIVE libsundials_cvode.a REQUIRED)
find_path(KLU_INCLUDE_DIR klu.h PATH_SUFFIXES suitesparse REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_include_directories(orrery_implicit SYSTEM PRIVATE ${KLU_INCLUDE_DIR})
target_link_libraries(orrery_implicit PRIVATE ${CVODE_ARCHIVE} ${CMAKE_DL_LIBS} Eigen3::Eigen)
set_source_files_properties(${folder}/dense_matrix.cpp ${folder}/multistep.cpp
                            ${folder}/rosenbrock.cpp
                            ${folder}/sundials_vector.cpp PROPERTIES COMPILE_OPTIONS -O3)
