roomhost_suite(cli LINK roomhost::node)
target_sources(test_cli PRIVATE ../real/fixture.cpp ../real/fault_server.cpp)

# The program as its users meet it: one CTest test for each file.
file(GLOB cli_tests CONFIGURE_DEPENDS *.test.mjs)
foreach(file ${cli_tests})
  cmake_path(GET file STEM name)
  add_test(NAME "cli: ${name}" COMMAND node ${file})
  set_tests_properties("cli: ${name}" PROPERTIES
    LABELS cli ENVIRONMENT ROOMHOST=$<TARGET_FILE:roomhost>)
endforeach()
