target_link_libraries(orrery_sbml PRIVATE ${CMAKE_DL_LIBS})
