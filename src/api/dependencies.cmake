target_include_directories(orrery_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(orrery_api PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")

orrery_embed(orrery_api kReferencePages ${PROJECT_SOURCE_DIR}/docs/language.md ${PROJECT_SOURCE_DIR}/docs/console.md)
orrery_embed(orrery_api kLibraryPage ${PROJECT_SOURCE_DIR}/docs/library.md)

# What front ends link. It hides the stages' headers from them.
add_library(orrery_public INTERFACE)
target_include_directories(orrery_public INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(orrery_public INTERFACE $<LINK_ONLY:orrery_api>)
target_compile_features(orrery_public INTERFACE cxx_std_20)
add_library(orrery::orrery ALIAS orrery_public)

# The other stages are hidden, so this is all that the installed library exports.
set_target_properties(orrery_api PROPERTIES CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN ON)
