# What other projects use, whether they find the installed package or build this tree as their part:
# the headers in include/roomhost, a target of each one's name, and roomhost::guard.

add_library(roomhost_host INTERFACE)
target_link_libraries(roomhost_host INTERFACE roomhost::actors)
add_library(roomhost::host ALIAS roomhost_host)
add_executable(roomhost::guard ALIAS roomhost-guard)

function(roomhost_entry_header name layer)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/roomhost/${name}.hpp
    ${PROJECT_BINARY_DIR}/include/${layer}/roomhost/${name}.hpp SYMBOLIC)
endfunction()
roomhost_entry_header(host actors)
roomhost_entry_header(actors actors)
roomhost_entry_header(testkit testkit)
if(ROOMHOST_WORKSPACE_FOUND)
  roomhost_entry_header(workspace workspace)
endif()

# This tree's own programs lie beside the guard.
set(guard_path [[ROOMHOST_GUARD="$<TARGET_FILE:roomhost::guard>"]])
if(PROJECT_IS_TOP_LEVEL)
  set(guard_path $<INSTALL_INTERFACE:${guard_path}>)
endif()
target_compile_definitions(roomhost_actors INTERFACE ${guard_path})
