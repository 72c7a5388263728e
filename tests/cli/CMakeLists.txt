roomhost_suite(cli LINK roomhost::node)
target_sources(test_cli PRIVATE ../real/fixture.cpp ../real/fault_server.cpp)
roomhost_program_tests(cli)
