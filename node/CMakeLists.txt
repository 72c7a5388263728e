find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

roomhost_layer(node EXCLUDE ^main.cpp)
target_link_libraries(roomhost_node
  PUBLIC roomhost::actors
  PRIVATE Boost::json CLI11::CLI11 tomlplusplus::tomlplusplus)

add_executable(roomhost main.cpp)
roomhost_options(roomhost)
target_link_libraries(roomhost PRIVATE roomhost::node)
