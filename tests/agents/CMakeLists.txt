roomhost_suite(agents LINK roomhost::agents Boost::json)
