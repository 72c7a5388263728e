#include "invariants.hpp"

#include <roomhost/messages/to_json.hpp>

// What clients hear. They take each message in the step that sends it, so "after" is exact.

namespace roomhost::simulation {
namespace {

/// A fake server's credential ends with its generation.
Generation generation_in(JsonView credential) {
  const auto text = credential.string();
  return {text.empty() ? UINT64_MAX : std::stoull(text.substr(text.rfind('-') + 1))};
}

} // namespace

void Invariants::check_asides(ClientRequest<ToolResult>& call) {
  while (call.asides_checked < call.replies->asides.size()) {
    const auto* request = std::get_if<InputRequest>(&call.replies->asides[call.asides_checked++]);
    require(call.answers_checked == 0, "M3", "an aside came after the final answer");
    require(!call.left, "M3", "an aside came after a cancel");
    if (request == nullptr)
      continue;
    const auto nonce = Json::trusted(request->params["message"].string())["nonce"].integer();
    require(std::any_of(requests_.calls.begin(), requests_.calls.end(),
                        [&](const auto& cause) {
                          return cause.nonce == nonce && cause.client == call.client &&
                                 cause.replies->room == call.replies->room;
                        }),
            "M5", "a server's request reached a client that did not cause it");
  }
}

void Invariants::check_listener(ClientRequest<void>& listener) {
  while (listener.asides_checked < listener.replies->asides.size()) {
    const auto& notice = std::get<Notice>(listener.replies->asides[listener.asides_checked++]);
    require(!listener.left, "M4", "a notice came after its listener left");
    if (notice.kind != Notice::Kind::resource_updated)
      continue;
    require(std::any_of(requests_.calls.begin(), requests_.calls.end(),
                        [&](const auto& call) {
                          return call.method == Method::subscribe && call.heard &&
                                 call.client == listener.client &&
                                 call.replies->room == listener.replies->room &&
                                 notice.params["uri"].equals(call.uri);
                        }),
            "M4", "an update reached a client that never subscribed to it");
  }
}

void Invariants::check_call(ClientRequest<ToolResult>& call) {
  const auto& replies = *call.replies;
  check_asides(call);
  while (call.progress_checked < replies.progress.size()) {
    const auto& progress = replies.progress[call.progress_checked++];
    require(call.answers_checked == 0, "T1", "progress came after the final answer");
    require(!call.left, "T3", "progress came after a cancel");
    require(generation_in(progress["message"]) > rooms_[replies.room].dead, "T5",
            "progress crossed the fence");
  }
  if (std::exchange(call.answers_checked, replies.answers.size()) == replies.answers.size())
    return;
  require(replies.answers.size() == 1, "T1", "a call was answered twice");
  require(!call.left, "T3", "a call was answered after its cancel");
  const auto& answer = replies.answers.back();
  if (!answer)
    return require(answer.error().detail.find("token-") == std::string::npos, "P5",
                   "a credential is in an error");
  if (call.method != Method::call_tool && call.method != Method::get_prompt &&
      call.method != Method::read_resource)
    return require(!answer->result["content"].present(), "T5", "a result reached the wrong caller");
  require(answer->result["structuredContent"]["nonce"].integer() == call.nonce, "T5",
          "a result reached the wrong caller");
  require(generation_in(answer->result["content"].elements().at(0)["text"]) >
              rooms_[replies.room].dead,
          "T5", "a result crossed the fence");
}

void Invariants::check_acceptance(ClientRequest<TurnOutcome>& turn) {
  const auto& acceptances = turn.replies->acceptances;
  require(acceptances.size() <= 1, "L13", "a request was accepted twice");
  require(!acceptances.empty() || turn.replies->events.empty(), "L13",
          "an event came before its turn was accepted");
  auto& room = rooms_[turn.replies->room];
  if (acceptances.empty() || std::exchange(turn.acceptance_checked, true) || room.ever_removed)
    return;
  const auto& [ticket, id, joined] = acceptances.front();
  require(joined || room.accepted.insert(id).second, "L12", "a turn's number was used again");
  require(!joined || !turn.key.empty(), "L13", "a request with no key joined a turn");
  if (!turn.key.empty())
    require(room.keys.try_emplace(turn.key, turn.nonce, id).first->second ==
                std::pair{turn.nonce, id},
            "L13", "a key had two turns, or two prompts");
}

void Invariants::check_turn(ClientRequest<TurnOutcome>& turn) {
  const auto& replies = *turn.replies;
  check_acceptance(turn);
  const bool joined = !replies.acceptances.empty() && replies.acceptances.front().joined;
  const bool suspended = journals_ && rooms_[replies.room].ever_resumed &&
                         replies.outcome() == "unavailable" &&
                         replies.error().detail.ends_with("next served");
  while (turn.events_checked < replies.events.size()) {
    const auto& event = replies.events[turn.events_checked++];
    require(turn.answers_checked == 0 || suspended || (joined && turn.left) || host_crashed_, "L4",
            "a turn's event came after its outcome");
    check_names(event, true);
    if (std::holds_alternative<event::TurnStarted>(event.body) && !joined)
      require(event.generation > turn.retiring, "L6", "a retiring generation was given a turn");
  }
  if (std::exchange(turn.answers_checked, replies.answers.size()) == replies.answers.size())
    return;
  require(replies.answers.size() == 1, "L10", "a turn was answered twice");
  const auto& outcome = replies.answers.back();
  if (!outcome)
    return require(replies.acceptances.empty() || suspended || (joined && turn.left) ||
                       host_crashed_,
                   "L13", "an accepted turn had no outcome");
  require(!replies.acceptances.empty() && replies.acceptances.front().turn == outcome->turn, "L13",
          "an outcome is not that of the turn that was accepted");
  require(joined || replies.seen<event::TurnEnded>().size() == 1, "L4",
          "a turn's outcome came without its last event");
  const auto& saved = rig_.world().saved_turns();
  const auto is_it = [&](const auto& each) {
    return each.first == replies.room && each.second.turn == outcome->turn &&
           each.second.status == outcome->status;
  };
  require(!outcome->stored || (journals_ && joined) ||
              std::any_of(saved.begin(), saved.end(), is_it),
          "L13", "an outcome that is said to be stored is not");
}

void Invariants::check_retirements() {
  for (auto& retirement : requests_.retirements) {
    const auto& replies = *retirement.replies;
    if (std::exchange(retirement.answers_checked, replies.answers.size()) ==
            replies.answers.size() ||
        !retirement.heard)
      continue;
    if (replies.outcome() == "cancelled") {
      require(retirement.left, "L5", "a waiter was turned away because another left");
      continue;
    }
    require(replies.outcome() != "ok" || !rooms_[replies.room].held ||
                rooms_[replies.room].held > retirement.retiring,
            "L3", "a retirement was answered before the claim was released");
    retirement.heard = false;
    for (const auto& other : requests_.retirements)
      if (other.heard && !other.left && other.replies->room == replies.room &&
          other.client->alive() && other.answers_checked == 0)
        require(other.replies->outcome() == replies.outcome(), "L3",
                "retirements that overlapped had different outcomes");
  }
}

void Invariants::check_room_events() {
  while (events_checked_ < all_events_.events.size()) {
    const auto& event = all_events_.events[events_checked_++];
    auto& room = rooms_[event.room];
    check_names(event, false);
    if (const auto* warning = std::get_if<event::Warning>(&event.body);
        warning && warning->error.code == Errc::internal) {
      ++crashes_reported_;
      require(warning->error.detail.find("token-") == std::string::npos, "P5",
              "an exception's text is in an event");
    }
    if (std::holds_alternative<event::RoomChanged>(event.body) && !room.ever_removed)
      require(std::exchange(room.last_generation, event.generation) <= event.generation, "L12",
              "a generation's number went back");
    if (const auto* call = std::get_if<event::CallStarted>(&event.body); call && !room.ever_removed)
      require(std::exchange(room.last_call, call->call) < call->call, "L12",
              "a call's id went back");
    if (std::holds_alternative<event::TurnStarted>(event.body))
      require(room.started.insert(event.turn).second || room.ever_removed, "L13",
              "a turn ran twice");
    if (std::holds_alternative<event::TurnStarted>(event.body) ||
        (std::holds_alternative<Question>(event.body) && room.ever_resumed &&
         event.turn > room.last_started))
      room.last_started = event.turn;
    else if (std::holds_alternative<Activity>(event.body))
      require(event.turn == room.last_started, "A4", "an earlier turn reported activity");
    else if (std::holds_alternative<event::CallStarted>(event.body))
      require(++room.pending_calls <=
                  limits_.pending_calls + (room.ever_had_browser ? limits_.browser_calls : 0),
              "T2", "too many calls are pending");
    else if (std::holds_alternative<event::CallEnded>(event.body))
      require(room.pending_calls-- > 0, "T1", "a call ended twice");
  }
}

void Invariants::check_names(const Event& event, bool own_client) {
  if (rooms_[event.room].names_surely_off &&
      !(own_client && std::holds_alternative<Question>(event.body)))
    require(to_json(event).take().find(tool_word) == std::string::npos, "A2",
            "a tool's name is in an event while names are off");
}

} // namespace roomhost::simulation
