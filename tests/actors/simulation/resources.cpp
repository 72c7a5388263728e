#include "invariants.hpp"

// What the fake world shows: claims, overlays, and all that is opened and closed.

namespace roomhost::simulation {

void Invariants::on_act(const FakeWorld::Act& act) {
  using Kind = FakeWorld::Act::Kind;
  auto& room = rooms_[act.owner.room];
  const auto all_closed = [&] {
    const auto& handles = rig_.world().handles();
    return std::all_of(handles.begin(), handles.end(), [&](const auto& handle) {
      return handle->owner() != act.owner || handle->closed();
    });
  };
  switch (act.kind) {
  case Kind::claim:
    require(!room.held && !room.claiming, "L7", "a room claimed again while it held a generation");
    room.claiming = true;
    room.resolved = false;
    break;
  case Kind::resolve:
    require(!std::exchange(room.resolved, true), "R4", "a generation resolved twice");
    on_open(room, *act.handle);
    break;
  case Kind::open:
    on_open(room, *act.handle);
    break;
  case Kind::write_overlay:
    require(act.owner.generation > room.dead, "R6", "an overlay was written for a dead generation");
    room.overlay = true;
    break;
  case Kind::erase_overlay:
    require(all_closed(), "L7", "the overlay was deleted before the handles were closed");
    room.overlay = false;
    break;
  case Kind::release:
    require(all_closed(), "L7", "the claim was released before the handles were closed");
    require(!room.overlay, "L8", "the claim was released before the overlay was deleted");
    require(room.running_turns.empty(), "L4", "the claim was released under a running turn");
    room.held = {};
    break;
  }
}

void Invariants::on_open(RoomView& room, FakeHandle& handle) {
  const auto& owner = handle.owner();
  const auto& claims = rig_.world().claims();
  require(room.held == owner.generation &&
              std::any_of(claims.begin(), claims.end(),
                          [&](const auto& claim) { return claim.second == owner; }),
          "L1", "something was opened by a generation that does not own its workspace");
  const auto opener = rig_.stage().running();
  require(owner.generation > room.dead || opener <= room.spawned_before_death, "R6",
          "something was launched for a dead generation");
  // A child that has yet to start opens first, and then takes the message that it was shown.
  require(!told_to_close_.contains(opener) || !have_opened_.contains(opener), "L6",
          "a child opened something after it was told to close");
  have_opened_.insert(opener);

  if (auto* agent = dynamic_cast<FakeAgent*>(&handle)) {
    agent->on_line = [this](const Json& line) { on_agent_line(line); };
    if (const auto& argv = agent->process().argv; std::count(argv.begin(), argv.end(), "rpc-ui"))
      room.native.insert(owner.generation);
  } else if (dynamic_cast<FakeServer*>(&handle) != nullptr) {
    room.connected.insert(owner.generation);
  }
  require(!room.native.contains(owner.generation) || !room.connected.contains(owner.generation),
          "N3", "a native generation connected to a server itself");
  if (const auto* server = dynamic_cast<const FakeServer*>(&handle);
      server && server->name() != "hub") {
    const bool is_static = server->credential().empty();
    require(!is_static || (room.ever_had_static_servers && !room.resolved), "R3",
            "a static server was used in a room with a resolver");
    require(is_static || server->credential() == token_of(owner), "R2",
            "a server got the credential of another generation");
  }
}

void Invariants::check_elicitations(const FakeServer& server) {
  require(server.subscriptions().size() <= limits_.subscriptions, "limits",
          "a server has too many subscriptions");
  for (const auto& asked : server.elicitations()) {
    // A modern server gets the answer with the call, which is sent again if it was refused unread.
    require(asked.answers.size() <= 1 || server.modern(), "M5",
            "a server's request was answered twice");
    for (const auto& answer : asked.answers)
      if (const auto word = answer["result"]["content"]["word"]; word.present())
        require(word.equals(server.calls()[asked.call].arguments.text()), "M5",
                "an answer reached another request of the server");
  }
}

/// Once all has ended. A failed save leaves a number with no outcome, and says so.
void Invariants::check_ledger() {
  // A journal may keep a turn for the next host: see `check_journals`.
  if (ledger_ == nullptr || host_crashed_ || journals_)
    return;
  for (const auto& [id, kept] : ledger_->rooms()) {
    for (const auto& turn : kept.turns) {
      const auto& events = all_events_.events;
      const auto ends_it = [&, &room = id](const Event& event) {
        return event.room == room && event.turn == turn.turn &&
               std::holds_alternative<event::TurnEnded>(event.body);
      };
      require(std::any_of(events.begin(), events.end(), ends_it), "L13",
              "the ledger numbered a turn that never ended");
    }
  }
}

/// Only while no message is on its way.
void Invariants::check_handles() {
  for (const auto& handle : rig_.world().handles()) {
    require(handle->needless_closes() == 0, "L3", "a resource was closed twice");
    if (const auto* agent = dynamic_cast<const FakeAcpAgent*>(handle.get()))
      require(agent->stray_messages() == 0, "T1",
              "an agent got a second answer at its endpoint, or another request's");
    const auto* server = dynamic_cast<const FakeServer*>(handle.get());
    if (server == nullptr)
      continue;
    check_elicitations(*server);
    for (const auto& seen : server->calls()) {
      require(server->name() != "hub" || !seen.arguments["url"].present() ||
                  seen.arguments["url"].equals("https://id.test/"),
              "T11", "the browser was given a URL that it must not open");
      const auto nonce = seen.arguments["nonce"].integer();
      for (const auto& call : requests_.calls) {
        if (call.nonce != nonce)
          continue;
        require(server->owner().room == call.replies->room, "T5", "a call reached another room");
        require(server->owner().generation > call.retiring, "L6",
                "a retiring generation was given a call");
        const bool abandoned = call.left || !call.client->alive();
        require(!abandoned || seen.answered || seen.cancelled || !server->alive(), "T3",
                "a server was not told that a call is cancelled");
      }
    }
  }
}

} // namespace roomhost::simulation
