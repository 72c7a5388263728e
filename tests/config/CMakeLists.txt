roomhost_suite(config LINK roomhost::node)
