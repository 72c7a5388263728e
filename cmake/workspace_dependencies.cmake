# What roomhost::workspace needs beyond roomhost::host. Sets ROOMHOST_WORKSPACE_FOUND.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(roomhost_git2 QUIET IMPORTED_TARGET libgit2>=1.5)
endif()
find_package(LibArchive 3.4 QUIET)
find_package(ZLIB QUIET)
if(roomhost_git2_FOUND AND LibArchive_FOUND AND ZLIB_FOUND)
  set(ROOMHOST_WORKSPACE_FOUND TRUE)
else()
  set(ROOMHOST_WORKSPACE_FOUND FALSE)
endif()
set(ROOMHOST_WORKSPACE_NEEDS
  "roomhost::workspace needs pkg-config, libgit2 1.5, libarchive and zlib (libgit2-dev, libarchive-dev)")
