find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)
roomhost_suite(storage LINK roomhost::storage SQLite::SQLite3 PostgreSQL::PostgreSQL
  PRECOMPILE <boost/asio/io_context.hpp>)
