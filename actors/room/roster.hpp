#pragma once

#include <roomhost/actors/catalog/catalog.hpp>
#include <roomhost/actors/room/context.hpp>

namespace roomhost {

/// One generation's servers: how each is doing, and the catalog that their lists make.
class Roster {
public:
  struct Server {
    const SnapshotServer& entry;
    /// Null in native delivery.
    msg::Connection connection;
    ServerStatus status;
    /// Its newest list, and the one in the catalog.
    ServerTools listed;
    ServerTools accepted;
    msg::ServerOffer offer;
    /// It has been ready, or has failed, at least once.
    bool heard = false;
  };

  Roster(RoomContext& room, std::shared_ptr<const Snapshot> snapshot);

  const std::shared_ptr<const Snapshot>& snapshot() const { return snapshot_; }
  const std::vector<Server>& servers() const { return servers_; }
  std::vector<ServerStatus> statuses() const;
  void connect(std::size_t server, msg::Connection connection);

  /// Gives the error if a required server has failed before it ever was ready.
  std::optional<Error> on(msg::ServerChanged& changed);
  void on(msg::SignInWanted& wanted);
  /// Native delivery: what the agent shows is all that is known.
  void show(const std::map<std::string, std::size_t>& tools, bool counted);
  void report_closed();

  bool heard_from_all(bool optional_too) const;
  /// The platform's server has yet to come up or fail.
  bool awaits_platform() const;
  /// The place of the platform's server, if it lists that tool.
  std::optional<std::size_t> platform_with(std::string_view tool) const;

  /// Null until the first one is accepted.
  const Catalog* catalog() const { return catalog_ ? &*catalog_ : nullptr; }
  /// Whether a list has changed, and no proposal is waiting.
  bool stale() const { return stale_ && !proposed_; }

  /// The catalog of the newest lists, which waits for `accept` or `reject`. Where a list does not
  /// fit, its server keeps the one it had. Fails if the required servers' first lists do not fit.
  Result<ToolList> propose(const Catalog& empty);
  void accept();
  void reject(const Error& why);

private:
  void change(Server& server, ServerState state, std::optional<Error> error);
  void keep_old_list(Server& server, const Error& why);

  RoomContext& room_;
  std::shared_ptr<const Snapshot> snapshot_;
  Time made_;
  std::vector<Server> servers_;
  bool stale_ = true;
  std::optional<Catalog> catalog_;
  std::optional<Catalog> proposed_;
  std::vector<ServerTools> proposed_lists_;
};

} // namespace roomhost
