file(GLOB library CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/library/*.src)
orrery_embed(orrery_blocks kLibrary ${library})
