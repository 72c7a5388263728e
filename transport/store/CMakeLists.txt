find_package(SQLite3 3.37 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(roomhost_store STATIC ${sources})
roomhost_options(roomhost_store)
target_link_libraries(roomhost_store PUBLIC roomhost::transport PRIVATE SQLite::SQLite3)
