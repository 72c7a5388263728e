roomhost_program_tests(clients)
get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES FIXTURES_REQUIRED typescript_client)

add_test(NAME "clients: typescript builds" COMMAND npm run build
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/clients/typescript)
set_tests_properties("clients: typescript builds" PROPERTIES
  LABELS clients FIXTURES_SETUP typescript_client)
