find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(spdlog 1.10 REQUIRED)
# Debian's CMake package also demands the libraries of its HTTP server and client, which are not used.
find_library(PROMETHEUS_CORE_LIBRARY prometheus-cpp-core REQUIRED)

roomhost_layer(node EXCLUDE "^(main|allocator).cpp")
target_link_libraries(roomhost_node
  PUBLIC roomhost::actors
  PRIVATE roomhost_store roomhost_etcd roomhost_http_server Boost::json Boost::url CLI11::CLI11 OpenSSL::Crypto
    spdlog::spdlog tomlplusplus::tomlplusplus ${PROMETHEUS_CORE_LIBRARY})

# The OpenAPI document is built into the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS api/openapi.json)
file(READ api/openapi.json openapi)
string(CONFIGURE "${openapi}" openapi @ONLY)
configure_file(api/description.cpp.in description.cpp @ONLY)
target_sources(roomhost_node PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/description.cpp)

# So are the console and the config's schema.
include(embed_files.cmake)
roomhost_embed_files(roomhost_node
  console/*.html console/*.css console/*.js console/*.svg config/*.json)

add_executable(roomhost main.cpp allocator.cpp)
set_source_files_properties(allocator.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
roomhost_options(roomhost)
target_link_libraries(roomhost PRIVATE roomhost::node)
