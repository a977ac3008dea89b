find_package(TBB REQUIRED)
target_link_libraries(orrery_run PRIVATE TBB::tbb)

# Linked statically, to keep the start quick. KLU is under the LGPL, and is loaded on use.
find_library(CVODE_ARCHIVE libsundials_cvode.a REQUIRED)
find_path(KLU_INCLUDE_DIR klu.h PATH_SUFFIXES suitesparse REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_include_directories(orrery_run SYSTEM PRIVATE ${KLU_INCLUDE_DIR})
target_link_libraries(orrery_run PRIVATE ${CVODE_ARCHIVE} ${CMAKE_DL_LIBS} Eigen3::Eigen)
set_source_files_properties(${folder}/implicit/dense_matrix.cpp ${folder}/implicit/multistep.cpp
                            ${folder}/implicit/rosenbrock.cpp
                            ${folder}/implicit/sundials_vector.cpp PROPERTIES COMPILE_OPTIONS -O3)
