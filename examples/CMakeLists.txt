add_executable(roomhost-demo demo/main.cpp demo/stage.cpp)
roomhost_options(roomhost-demo)
target_compile_definitions(roomhost-demo PRIVATE CHECKOUT="${PROJECT_SOURCE_DIR}")
target_link_libraries(roomhost-demo PRIVATE roomhost::actors)

add_test(NAME demo COMMAND roomhost-demo)
set_tests_properties(demo PROPERTIES LABELS demo)
