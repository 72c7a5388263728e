roomhost_layer(messages)
target_link_libraries(roomhost_messages PUBLIC fmt::fmt CAF::core PRIVATE Boost::json Boost::url OpenSSL::Crypto)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS ROOMHOST_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
# A JsonView shares its payload's bytes. Programs copy it in loops, and must still build with -Werror.
target_compile_options(roomhost_messages PUBLIC -Wno-range-loop-construct)
