file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(roomhost_http_server STATIC ${sources})
roomhost_options(roomhost_http_server)
# Nearly all of its build time goes to Asio's headers.
set_target_properties(roomhost_http_server PROPERTIES UNITY_BUILD ON)
target_link_libraries(roomhost_http_server PUBLIC roomhost::transport PRIVATE OpenSSL::SSL)
