file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(roomhost_etcd STATIC ${sources})
roomhost_options(roomhost_etcd)
target_link_libraries(roomhost_etcd PUBLIC roomhost::transport)
