roomhost_suite(cli LINK roomhost::node)
roomhost_program_tests(cli)
