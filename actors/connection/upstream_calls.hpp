#pragma once

#include <roomhost/actors/connection/abandoned_calls.hpp>
#include <roomhost/actors/connection/pacing.hpp>
#include <roomhost/actors/connection/upstream.hpp>
#include <roomhost/messages/protocol/children.hpp>

namespace roomhost {

namespace msg {

/// From a caller, on any thread, to the connection whose server asked.
struct InputAnswered {
  InputId id;
  Result<Json> answer;
};

} // namespace msg

/// The calls that one connection owes an answer, and what the server asks of their callers.
///
/// Where a member takes `related`, that is the request on whose HTTP response the message came.
class UpstreamCalls {
public:
  /// The workspace outlives it.
  UpstreamCalls(Upstream& upstream, const std::filesystem::path& workspace)
      : upstream_{upstream}, workspace_{workspace} {}

  // -- Calls, in upstream_calls.cpp -------------------------------------------------------------

  bool contains(RequestId id) { return find(id) != nullptr; }
  /// Nothing unless it is a call's request.
  std::optional<Method> method_of(RequestId id) {
    const auto* pending = find(id);
    return pending != nullptr ? std::optional{pending->call.method} : std::nullopt;
  }
  bool any_waiting() const { return !waiting_.empty(); }

  void add(msg::Invoke&& call);
  void send_waiting();
  /// Tells the server, if the call has left.
  void revoke(CallId call);

  void progress(RequestId id, Json params);
  /// Takes the answer to any request that nothing else has claimed.
  void answer(RequestId id, Result<Json> result);
  /// `cause` gains whether each call may have run.
  void fail(RequestId id, Error cause, bool may_have_run);
  void fail_all(const Error& cause);

  /// The calls that were sent so far belong to an earlier MCP session.
  void begin_session();

  enum class Expiry { session_is_current, session_was_replaced, refused_twice };
  /// The server refused the call unread, because it had forgotten its session. Unless that is the
  /// second time, the call waits to be sent again.
  Expiry expire(RequestId id);

  // -- Asides, in upstream_asides.cpp -----------------------------------------------------------

  void take_request(mcp::InputWanted wanted, RequestId related);
  void take_cancellation(JsonView key);
  void take_input(InputId id, Result<Json> answer);

  /// Each says whether the notice was a call's matter, even if its caller is not to hear it.
  bool take_log(Notice& log, RequestId related);
  bool take_completed_elicitation(Notice& notice);

private:
  /// The rounds of `input_required` that the room plays for a caller.
  struct Rounds {
    unsigned played = 0;
    Json state;
    std::size_t unanswered = 0;
    JsonObject answers;
    /// Once all have come.
    Json responses;
  };

  struct Pending {
    msg::Invoke call;
    /// Set while it is at the server.
    RequestId request;
    std::uint64_t session = 0;
    bool refused_before = false;
    AdvisoryPacing advisories;
    std::size_t withdrawn_inputs = 0;
    std::vector<std::string> elicitation_ids;
    std::unique_ptr<Rounds> rounds;

    /// Whether the server may be working on it for a client. Lists are the room's own.
    bool engages_a_client() const {
      return request && call.method != Method::list_prompts &&
             call.method != Method::list_resources &&
             call.method != Method::list_resource_templates;
    }
    ClientId client() const { return call.context ? call.context->client : ClientId{}; }
  };

  struct Input {
    enum class Origin { round, request, request_of_any_call_of_its_client };

    CallId call;
    mcp::InputWanted wanted;
    Origin origin;
  };

  /// The calls that a message from the server can be about.
  struct Suspects {
    /// All of one client, the newest first.
    std::vector<Pending*> calls;
    /// It may be about another client's call, or one that is over.
    bool uncertain = false;
  };

  Pending* find(RequestId id);
  void send(Pending& pending);
  bool asks_for_log_level(const Pending& pending);
  void come_back(Pending& pending);
  void abandon(const Pending& pending);
  void finish(Pending& pending, Result<Json> result);
  void fail(Pending& pending, Error cause, bool may_have_run);
  void remove(Pending& pending, bool answered);

  Suspects suspects(RequestId related, bool only_those_that_log = false);
  void ask(Pending& pending, mcp::InputWanted wanted, Input::Origin origin);
  void refuse(JsonView key, const Error& why) const;
  void close_inputs(CallId call, ClientId client, bool answered);
  void withdraw_requests();
  void begin_round(Pending& pending, const Json& result);
  void take_round_input(Pending& pending, JsonView key, JsonView answer);

  Upstream& upstream_;
  const std::filesystem::path& workspace_;

  std::map<CallId, Pending> calls_;
  std::map<RequestId, CallId> odd_requests_;
  std::set<CallId> waiting_;
  std::uint64_t session_ = 0;
  AbandonedCalls abandoned_;

  std::optional<Severity> log_level_;
  /// Calls wait for it, since over HTTP they could overtake it.
  RequestId log_level_request_;
  Timer log_level_wait_{upstream_.actor};

  std::map<InputId, Input> inputs_;
  InputId last_input_;
  /// Those that the server only told to ask again.
  std::set<CallId> postponed_;
  Timer postponement_{upstream_.actor};
};

} // namespace roomhost
