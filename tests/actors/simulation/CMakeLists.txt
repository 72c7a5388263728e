file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(roomhost-simulate ${sources})
roomhost_options(roomhost-simulate)
target_link_libraries(roomhost-simulate PRIVATE roomhost::testkit)
if(NOT CMAKE_UNITY_BUILD)
  target_precompile_headers(roomhost-simulate PRIVATE ${ROOMHOST_COMMON_HEADERS} <caf/all.hpp>)
endif()

# An unoptimised build is some twenty times slower.
add_test(NAME "simulation: seeds" COMMAND roomhost-simulate 1 $<IF:$<CONFIG:Release>,10000,500>)
add_test(NAME "simulation: a seed replays exactly" COMMAND roomhost-simulate --twice 1 50)
set_tests_properties("simulation: seeds" "simulation: a seed replays exactly"
  PROPERTIES LABELS simulation)
