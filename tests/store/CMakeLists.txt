find_package(SQLite3 REQUIRED)
roomhost_suite(store LINK roomhost_store roomhost_etcd SQLite::SQLite3
  PRECOMPILE <boost/asio/io_context.hpp>)
