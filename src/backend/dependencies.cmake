find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/cmake)
find_package(Threads REQUIRED)
find_package(xbyak REQUIRED CONFIG)

# Linked statically, because loading the shared library would triple the time to start.
llvm_map_components_to_libnames(llvm_libraries orcjit nativecodegen)
# Debian's LLVM asks for the Z3 solver, which code generation never calls.
get_target_property(llvm_support_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER llvm_support_needs EXCLUDE REGEX "z3")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${llvm_support_needs}")

target_include_directories(orrery_backend SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(orrery_backend PRIVATE ${llvm_libraries} Threads::Threads xbyak::xbyak)
set_source_files_properties(${folder}/interpreter_steps.cpp PROPERTIES COMPILE_OPTIONS -O3)
# Clang's check of a call reads a tag in front of the function, which generated code does not have.
set_source_files_properties(${folder}/native.cpp ${folder}/x86/quick_code.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

set(sleef ${PROJECT_SOURCE_DIR}/third_party/sleef)
orrery_embed(orrery_backend kSleefFunctions ${sleef}/double_double.cl ${sleef}/functions.cl)
orrery_embed(orrery_backend kSleefTrigonometry ${sleef}/rempitab.cl ${sleef}/trigonometry.cl)
orrery_embed(orrery_backend kCounts ${PROJECT_SOURCE_DIR}/src/ir/counts.inc)
