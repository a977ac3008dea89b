# A program of its own, which `orrery studio` starts, because the web server's libraries are slow to load.
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(orrery-studio ${sources})
target_link_libraries(orrery-studio PRIVATE orrery::orrery PkgConfig::httplib nlohmann_json::nlohmann_json fmt::fmt)
add_dependencies(orrery orrery-studio)

set(uplot ${PROJECT_SOURCE_DIR}/third_party/uplot)
set(plot ${PROJECT_SOURCE_DIR}/src/plot/web)
set(studio ${PROJECT_SOURCE_DIR}/studio)
orrery_embed(orrery-studio kStudioPage ${studio}/index.html)
orrery_embed(orrery-studio kStudioScript ${uplot}/uPlot.iife.min.js ${plot}/ticks.js ${plot}/paint.js ${plot}/plot.js
             ${studio}/dist/studio.js)
orrery_embed(orrery-studio kStudioStyle ${uplot}/uPlot.min.css ${plot}/plot.css ${studio}/dist/studio.css)
orrery_embed(orrery-studio kStudioLicences ${uplot}/LICENSE ${studio}/dist/LICENSES.txt)
orrery_embed_folder(orrery-studio kExamples ${PROJECT_SOURCE_DIR}/examples)
orrery_embed_folder(orrery-studio kManual ${PROJECT_SOURCE_DIR}/docs)

if(ORRERY_TESTS)
  add_test(NAME studio COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-studio $<TARGET_FILE:orrery>)
endif()
