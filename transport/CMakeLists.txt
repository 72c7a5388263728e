roomhost_layer(transport EXCLUDE "^(guard|store|etcd|http_server)/" PRECOMPILE <boost/asio.hpp>)
target_link_libraries(roomhost_transport
  PUBLIC roomhost::messages Boost::headers Threads::Threads
  PRIVATE Boost::url OpenSSL::SSL)

# Never sanitized: the sanitizers' runtimes cannot be linked statically.
file(GLOB guard_sources CONFIGURE_DEPENDS guard/*.cpp)
add_executable(roomhost-guard ${guard_sources})
roomhost_warnings(roomhost-guard)
target_include_directories(roomhost-guard PRIVATE ${PROJECT_BINARY_DIR}/include/transport)
target_link_options(roomhost-guard PRIVATE -static -Wl,--gc-sections)
add_dependencies(roomhost_transport roomhost-guard)

if(NOT ROOMHOST_PROGRAM)
  return()
endif()

# Only the node needs these, so an embedder links none.
add_subdirectory(store)
add_subdirectory(etcd)
add_subdirectory(http_server)
