#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

struct SnapshotServer {
  ServerSpec spec;
  /// One of the platform's own.
  bool internal = false;
  /// The one whose tools are the platform's.
  bool canonical = false;
  /// It has headers from the resolver, so a 401 means that resolving again may help.
  bool renewable = false;
};

/// The servers and credentials of one generation.
struct Snapshot {
  /// The canonical one first, then by name.
  std::vector<SnapshotServer> servers;
  std::optional<Millis> expires_in;
  /// The resolver's, if it gave one.
  std::optional<ProviderSpec> provider;
};

} // namespace roomhost
