find_package(tomlplusplus 3.3 REQUIRED)

roomhost_layer(node EXCLUDE ^main.cpp)
target_link_libraries(roomhost_node
  PUBLIC roomhost::actors
  PRIVATE Boost::json tomlplusplus::tomlplusplus)
