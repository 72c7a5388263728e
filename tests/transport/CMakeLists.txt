roomhost_suite(transport LINK roomhost::transport PRECOMPILE <boost/asio.hpp>)
