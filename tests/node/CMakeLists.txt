# The node as a platform meets it: one CTest test for each file.
file(GLOB node_tests CONFIGURE_DEPENDS *.test.mjs)
foreach(file ${node_tests})
  cmake_path(GET file STEM name)
  add_test(NAME "node: ${name}" COMMAND node ${file})
  set_tests_properties("node: ${name}" PROPERTIES
    LABELS node ENVIRONMENT ROOMHOST=$<TARGET_FILE:roomhost>)
endforeach()
