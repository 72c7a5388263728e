# Nothing that is installed names its prefix, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

foreach(name messages agents config transport actors testkit host)
  set_target_properties(roomhost_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS roomhost_${name} EXPORT roomhost
    ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/roomhost
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
set_target_properties(roomhost-guard PROPERTIES EXPORT_NAME guard)
install(TARGETS roomhost-guard EXPORT roomhost)

configure_file(cmake/install_headers.cmake.in install_headers.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_headers.cmake)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/roomhost)
install(EXPORT roomhost NAMESPACE roomhost:: FILE roomhost-targets.cmake DESTINATION ${package_dir})
configure_file(cmake/roomhost-config.cmake.in package/roomhost-config.cmake @ONLY)
write_basic_package_version_file(package/roomhost-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
# On its own, so that the rest can be found without its packages.
if(ROOMHOST_WORKSPACE_FOUND)
  set_target_properties(roomhost_workspace PROPERTIES EXPORT_NAME workspace)
  install(TARGETS roomhost_workspace EXPORT roomhost-workspace
    ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/roomhost
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT roomhost-workspace NAMESPACE roomhost:: FILE roomhost-workspace-targets.cmake
    DESTINATION ${package_dir})
endif()
install(FILES
  cmake/caf.cmake
  cmake/workspace_dependencies.cmake
  ${PROJECT_BINARY_DIR}/package/roomhost-config.cmake
  ${PROJECT_BINARY_DIR}/package/roomhost-config-version.cmake
  DESTINATION ${package_dir})

install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples/embedding DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

if(ROOMHOST_PROGRAM)
  install(TARGETS roomhost)
  install(FILES packaging/roomhost.service DESTINATION lib/systemd/system)
  include(packaging/packages.cmake)
endif()
