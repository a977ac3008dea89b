# Exported code holds these files. The first two are also compiled into the simulator.
orrery_embed(orrery_exchange kTicker ${PROJECT_SOURCE_DIR}/src/integrators/ticker.hpp)
orrery_embed(orrery_exchange kDiagnosis ${PROJECT_SOURCE_DIR}/src/runtime/diagnosis.hpp)
orrery_embed(orrery_exchange kKernelDriver ${CMAKE_CURRENT_LIST_DIR}/text/kernel_driver.inc)
orrery_embed(orrery_exchange kClassFunctions ${CMAKE_CURRENT_LIST_DIR}/text/class_functions.inc)
orrery_embed(orrery_exchange kFmiFunctions ${CMAKE_CURRENT_LIST_DIR}/text/fmi_functions.inc)
