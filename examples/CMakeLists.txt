add_executable(roomhost-demo demo/main.cpp demo/stage.cpp)
roomhost_options(roomhost-demo)
target_compile_definitions(roomhost-demo PRIVATE CHECKOUT="${PROJECT_SOURCE_DIR}")
target_link_libraries(roomhost-demo PRIVATE roomhost::actors)

add_test(NAME demo COMMAND roomhost-demo)
set_tests_properties(demo PROPERTIES LABELS demo)

# The package's tests build these against the installed tree. Here they are only for the linter.
add_library(embedding_examples OBJECT EXCLUDE_FROM_ALL
  embedding/actors.cpp embedding/checkpoints.cpp embedding/host.cpp embedding/host_test.cpp)
roomhost_options(embedding_examples)
set_target_properties(embedding_examples PROPERTIES UNITY_BUILD OFF)
target_link_libraries(embedding_examples PRIVATE roomhost::testkit roomhost::workspace)
