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
};

/// Joins the external servers, static or resolved, with the platform's, and checks the whole.
Result<std::shared_ptr<const Snapshot>>
make_snapshot(const RoomSettings& settings, ResolvedServers external, std::string_view workspace);

/// The variables that tell the agent who it is. One with no value must be absent.
std::map<std::string, std::optional<std::string>> identity_variables(const RoomSettings& settings);

} // namespace roomhost
