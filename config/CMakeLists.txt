roomhost_layer(config EXCLUDE "^file/")
target_link_libraries(roomhost_config PUBLIC roomhost::agents PRIVATE Boost::json Boost::url)

# Only the program reads config files, so an embedder needs no TOML library.
if(ROOMHOST_PROGRAM)
  find_package(tomlplusplus 3.3 REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS file/*.cpp)
  add_library(roomhost_config_file STATIC ${sources})
  roomhost_options(roomhost_config_file)
  target_link_libraries(roomhost_config_file
    PUBLIC roomhost::config PRIVATE Boost::url tomlplusplus::tomlplusplus)
endif()
