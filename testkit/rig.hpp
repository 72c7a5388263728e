#pragma once

#include <roomhost/testkit/client.hpp>
#include <roomhost/testkit/fakes/world.hpp>

namespace roomhost::testkit {

/// The real host and its real actors, on a stage, in a fake world. A script or a simulation decides
/// what happens next.
class Rig {
public:
  /// For each limit, zero is none.
  explicit Rig(std::size_t max_live_generations = 0, bool traced = true,
               std::size_t max_starting_agents = 0, std::size_t max_live_agents = 0);
  ~Rig();
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  Stage& stage() { return stage_; }
  FakeWorld& world() { return *world_; }
  Actions& actions() { return world_->actions(); }
  /// Its released name.
  Actions& deeds() { return actions(); }
  const msg::HostService& host() const { return host_; }

  Client& add_client() { return clients_.emplace_back(stage_, host_); }
  std::list<Client>& clients() { return clients_; }

  /// How many actors there are, apart from the host, its feed and the clients.
  std::size_t room_actors();

private:
  Stage stage_;
  std::shared_ptr<FakeWorld> world_;
  msg::HostService host_;
  std::list<Client> clients_;
};

} // namespace roomhost::testkit
