find_package(CLI11 2.1 REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's CMake package also demands the libraries of its HTTP server and client, which are not used.
find_library(PROMETHEUS_CORE_LIBRARY prometheus-cpp-core REQUIRED)

roomhost_layer(node EXCLUDE "^main.cpp")
target_link_libraries(roomhost_node
  PUBLIC roomhost::actors roomhost::storage roomhost::workspace roomhost_config_file
  PRIVATE Boost::json Boost::url CLI11::CLI11 OpenSSL::Crypto ZLIB::ZLIB ${PROMETHEUS_CORE_LIBRARY})

# A call makes some seventy small allocations: see docs/performance.md. Sanitizers bring their own.
if(NOT ROOMHOST_SANITIZE AND NOT ROOMHOST_SANITIZE_THREADS)
  find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
  target_link_libraries(roomhost_node PRIVATE ${JEMALLOC_LIBRARY})
  target_compile_definitions(roomhost_node PRIVATE ROOMHOST_JEMALLOC)
endif()

# The OpenAPI document is built into the program. The tests and the clients' generators read the file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  describe_api.cmake api/openapi.json ../config/schema.json)
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${CMAKE_COMMAND}
  -D OUTPUT=${CMAKE_CURRENT_BINARY_DIR}/openapi.json -D PROJECT_VERSION=${PROJECT_VERSION}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/describe_api.cmake)
file(READ ${CMAKE_CURRENT_BINARY_DIR}/openapi.json openapi)
configure_file(api/description.cpp.in description.cpp @ONLY)
target_sources(roomhost_node PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/description.cpp)

# So are the console, the config's schema, and what `roomhost install` runs.
include(embed_files.cmake)
roomhost_embed_files(roomhost_node
  console/*.html console/*.css console/*.js console/*.svg ../config/schema.json
  ../agents/*/install/*.json ../agents/*/install/*.mjs)

add_executable(roomhost main.cpp)
roomhost_options(roomhost)
target_link_libraries(roomhost PRIVATE roomhost::node)
