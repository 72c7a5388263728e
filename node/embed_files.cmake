# Gives TARGET an embedded_file that knows the text files that match the patterns. The source is
# written when CMake configures, because clang-tidy reads it without a build.
function(roomhost_embed_files target)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(cases "")
  foreach(path ${paths})
    file(READ ${path} text)
    string(REPLACE "../" "" path ${path})
    string(APPEND cases "  if (path == \"${path}\")\n    return R\"embedded(${text})embedded\";\n")
  endforeach()
  configure_file(embedded_files.cpp.in embedded_files.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
endfunction()
