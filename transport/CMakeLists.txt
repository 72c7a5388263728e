roomhost_layer(transport EXCLUDE "^guard/" PRECOMPILE <boost/asio.hpp>)
target_link_libraries(roomhost_transport
  PUBLIC roomhost::config Boost::headers Threads::Threads
  PRIVATE Boost::url OpenSSL::SSL)

# Never sanitized: the sanitizers' runtimes cannot be linked statically.
file(GLOB guard_sources CONFIGURE_DEPENDS guard/*.cpp)
add_executable(roomhost-guard ${guard_sources})
roomhost_warnings(roomhost-guard)
target_include_directories(roomhost-guard PRIVATE ${PROJECT_BINARY_DIR}/include/transport)
target_link_options(roomhost-guard PRIVATE -static -Wl,--gc-sections)
add_dependencies(roomhost_transport roomhost-guard)
