roomhost_layer(transport EXCLUDE ^guard/ PRECOMPILE <boost/asio.hpp>)
target_link_libraries(roomhost_transport
  PUBLIC roomhost::messages Boost::headers Threads::Threads
  PRIVATE Boost::url OpenSSL::SSL)
