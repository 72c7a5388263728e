roomhost_program_tests(examples)
set_tests_properties("examples: tickets" PROPERTIES FIXTURES_REQUIRED typescript_client)
