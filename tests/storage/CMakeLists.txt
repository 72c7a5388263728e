find_package(SQLite3 REQUIRED)
roomhost_suite(storage LINK roomhost::storage SQLite::SQLite3 PRECOMPILE <boost/asio/io_context.hpp>)
