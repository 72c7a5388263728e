# Real agents reach for the network, so they get one with nothing in it.
set(alone unshare --map-root-user --net sh -c [[PATH=$PATH:/sbin ip link set lo up && exec "$@"]] sh)

foreach(kind claude codex gemini opencode acp)
  add_test(NAME "contract: ${kind}" COMMAND ${alone} node ${CMAKE_CURRENT_SOURCE_DIR}/contract.mjs ${kind})
  list(APPEND tests "contract: ${kind}")
endforeach()
file(GLOB files CONFIGURE_DEPENDS *.test.mjs)
foreach(file ${files})
  cmake_path(GET file STEM name)
  add_test(NAME "contract: ${name}" COMMAND ${alone} node ${file})
  list(APPEND tests "contract: ${name}")
endforeach()
set_tests_properties(${tests} PROPERTIES LABELS contract ENVIRONMENT ROOMHOST=$<TARGET_FILE:roomhost>)
