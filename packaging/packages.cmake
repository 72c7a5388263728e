# `cpack` makes a .deb and a tarball of the installed tree.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME roomhost-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The roomhost project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "coding agents and MCP servers for many rooms")
set(CPACK_PACKAGE_DESCRIPTION
"roomhost runs a coding agent for each of many rooms, gives each room its own
MCP servers and credentials, and retires all of it with nothing left over.
This package holds the program, a systemd unit and the C++ library. The agent,
OMP, is added with \"roomhost install omp --prefix /opt/roomhost\".")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, git")
# What a program needs to be built against the library.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "libboost1.81-dev, libboost-json1.81-dev, libboost-url1.81-dev, libcaf-dev, libfmt-dev, libssl-dev, libgit2-dev, libarchive-dev")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
