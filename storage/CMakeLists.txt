find_package(SQLite3 3.37 REQUIRED)
# Only libpq, which has had its pipeline since 14.
find_package(PostgreSQL 14 REQUIRED)

roomhost_layer(storage PRECOMPILE <boost/asio.hpp>)
target_link_libraries(roomhost_storage
  PUBLIC roomhost::transport PRIVATE SQLite::SQLite3 PostgreSQL::PostgreSQL)
