find_package(SQLite3 3.37 REQUIRED)

roomhost_layer(storage PRECOMPILE <boost/asio.hpp>)
target_link_libraries(roomhost_storage PUBLIC roomhost::transport PRIVATE SQLite::SQLite3)
