#include <roomhost/actors/facade/actor_host.hpp>

#include <roomhost/actors/facade/engine.hpp>

namespace roomhost {

ActorHost::ActorHost(caf::actor_system& system, HostOptions options)
    : ActorHost{make_engine(std::move(options), nullptr, &system)} {}

ActorHost::ActorHost(std::unique_ptr<HostEngine> engine)
    : engine_{*engine}, handle_{engine_.host()}, owner_{std::move(engine)} {}

Result<void> ActorHost::put(RoomId room, const std::filesystem::path& workspace,
                            RoomSettings settings) {
  if (auto open = engine_.takes_rooms(); !open)
    return open;
  auto spec = spec_in(workspace, std::move(settings));
  auto checked = engine_.check(room, spec);
  if (checked)
    caf::anon_send(engine_.host(), msg::Put{std::move(room), std::move(spec)});
  return checked;
}

} // namespace roomhost
