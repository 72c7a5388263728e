roomhost_suite(scripts LINK roomhost::testkit PRECOMPILE <roomhost/testkit/script.hpp>)
