roomhost_suite(messages)
