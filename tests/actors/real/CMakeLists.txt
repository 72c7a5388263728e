roomhost_suite(real LINK roomhost::actors)

# Once more with the actors on CAF's own scheduler, as in a program that has an actor system.
catch_discover_tests(test_real TEST_SPEC ~[embedded] TEST_PREFIX "threads: "
  PROPERTIES LABELS threads ENVIRONMENT ROOMHOST_TEST_WORKERS=4)
