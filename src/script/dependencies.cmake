# For `#pragma omp simd` alone, which needs no library.
target_compile_options(orrery_script PRIVATE -fopenmp-simd)
