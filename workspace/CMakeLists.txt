roomhost_layer(workspace)
target_link_libraries(roomhost_workspace
  PUBLIC roomhost::transport
  PRIVATE PkgConfig::roomhost_git2 LibArchive::LibArchive ZLIB::ZLIB OpenSSL::Crypto)
