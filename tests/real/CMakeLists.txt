roomhost_suite(real LINK roomhost::actors)
