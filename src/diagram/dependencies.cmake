find_package(nlohmann_json REQUIRED)
target_link_libraries(orrery_diagram PRIVATE nlohmann_json::nlohmann_json)

orrery_embed(orrery_diagram kDiagramStyle ${CMAKE_CURRENT_LIST_DIR}/diagram.css)
