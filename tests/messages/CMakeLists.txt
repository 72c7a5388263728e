roomhost_suite(messages LINK Boost::json)
