# Only the headers: the library is loaded when a device is first asked for.
find_package(OpenCLHeaders REQUIRED CONFIG)
target_link_libraries(orrery_opencl PUBLIC OpenCL::Headers PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(orrery_opencl PUBLIC CL_TARGET_OPENCL_VERSION=120)
