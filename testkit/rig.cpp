#include <roomhost/testkit/rig.hpp>

#include <roomhost/actors/host/host_actor.hpp>

namespace roomhost::testkit {

Rig::Rig(std::size_t max_live_generations, bool traced, std::size_t max_starting_agents,
         std::size_t max_live_agents)
    : stage_{traced}, world_{std::make_shared<FakeWorld>(stage_)},
      host_{spawn_host(
          stage_.system(),
          {world_, max_live_generations, max_starting_agents, {}, {}, max_live_agents})} {}

Rig::~Rig() {
  stage_.on_deliver = nullptr;
  world_->on_act = nullptr;
  clients_.clear();
  caf::anon_send_exit(host_, caf::exit_reason::user_shutdown);
  // An action may hold a receipt or an actor, which must go before the system does.
  while (stage_.ready() > 0 || !actions().waiting().empty()) {
    if (stage_.ready() > 0)
      stage_.step(0);
    else
      actions().drop(0);
  }
}

std::size_t Rig::room_actors() {
  const auto living = std::count_if(clients_.begin(), clients_.end(),
                                    [](const Client& client) { return client.alive(); });
  return std::max<std::size_t>(stage_.system().registry().running() - living, 2) - 2;
}

} // namespace roomhost::testkit
