#pragma once

#include <roomhost/actors/room/room_generation.hpp>
#include <roomhost/actors/room/work_queue.hpp>

namespace roomhost {

/// A room's calls, from admission until their answers are written.
///
/// This is the fence for results. A call's actor reaches its caller only through an entry here,
/// under an id that is never reused, so removing the entry silences the call for good.
class CallTable {
public:
  explicit CallTable(RoomContext& room) : room_{room} {}
  ~CallTable();

  std::size_t pending() const { return pending_.size(); }
  /// No call's actor is left, so each server has been told of its cancelled calls.
  bool gone() const { return actors_.empty(); }
  bool results_piled_up() const {
    return unwritten_bytes_ > room_.settings().limits.buffered_result_bytes;
  }

  /// Whether there is room for one more call, beside those that wait.
  Result<void> has_room(const msg::Call& call, Load waiting) const;

  /// Each starts the call, or answers with the reason why not.
  void start(RoomGeneration& generation, Client client, msg::Call&& call);
  void start_for_agent(RoomGeneration& generation, msg::AgentCall&& asked, TurnId turn);
  /// For any other method than a tool's call, in that server's own names.
  void start_at(RoomGeneration& generation, std::size_t server, Client client, msg::Call&& call);
  /// With nobody to answer, a failure is a warning.
  void start_in_browser(RoomGeneration& generation, Client client, std::string_view url,
                        std::optional<Promise<void>> done);
  /// For what the room knows by itself. The answer holds a slot like any other.
  void answer_now(Client client, msg::Call& call, Result<Json> result);

  bool browsing() const { return browser_calls_ > 0; }
  /// The index of the server that has this call, while it is pending.
  std::optional<std::size_t> server_of(CallId call) const;

  void leave(const Departure& departure);
  /// Cancels all. Callers that outlive the generation are told so.
  void fence();

  void on(msg::ReportProgress& report);
  void on(msg::ReportAside& report);
  void on(msg::CallFinished& finished);
  void on(msg::AnswerWritten& written);
  /// Its `CallFinished` has come, so no `on_down` will.
  void forget_actor(const caf::actor_addr& actor);
  /// Says whether it was a call's actor.
  bool on_down(const caf::actor_addr& actor);

private:
  struct Entry {
    Client client;
    msg::Caller caller;
    /// A call of the browser tool has no caller, and may have a promise.
    bool browser = false;
    std::optional<Promise<void>> opened;
    bool from_agent = false;
    TurnId turn;
    std::string tool;
    std::size_t server = 0;
    std::size_t argument_bytes = 0;
    Time started;
    msg::PendingCall actor;
    OpenSpan span;
  };

  void start_found(RoomGeneration& generation, const Catalog::Entry* found, Entry&& entry,
                   msg::Call&& call, std::string_view journal_id = {});
  void launch(RoomGeneration& generation, Entry&& entry, msg::Call&& call,
              std::string_view journal_id = {});
  OpenSpan begin_span(CallId id, const msg::Call& call, const ServerSpec& server,
                      std::string_view journal_id) const;
  void end_browsing(Entry& entry, Result<void> outcome) const;
  Entry remove(CallId id, CallOutcome outcome, std::optional<Error> error = std::nullopt);
  void answer(CallId id, Entry&& entry, Result<Json> result);

  RoomContext& room_;
  std::map<CallId, Entry> pending_;
  std::map<caf::actor_id, CallId> actors_;
  std::size_t browser_calls_ = 0;
  std::size_t argument_bytes_ = 0;
  /// The size of each result that its caller has yet to write.
  std::map<CallId, std::size_t> unwritten_;
  std::size_t unwritten_bytes_ = 0;
};

} // namespace roomhost
