roomhost_suite(real LINK roomhost::actors)

# Once more with the actors on CAF's own scheduler, as in a program that has an actor system.
catch_discover_tests(test_real TEST_SPEC ~[embedded] TEST_PREFIX "threads: "
  PROPERTIES LABELS threads ENVIRONMENT ROOMHOST_TEST_WORKERS=4)

# Once more with OMP as npm installs it, in place of its fast form.
catch_discover_tests(test_real TEST_SPEC [omp] TEST_PREFIX "plain: "
  PROPERTIES LABELS plain ENVIRONMENT ROOMHOST_TEST_PLAIN_OMP=1)
