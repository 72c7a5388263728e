#pragma once

#include <roomhost/testkit/fakes/scripted_agent.hpp>

namespace roomhost::testkit {

/// A generation's tool endpoint. It is gone once roomhost has dropped it.
class FakeEndpoint final : public FakePeer {
public:
  FakeEndpoint(Actions& actions, ChannelSink sink)
      : FakePeer{actions, "tool endpoint", {}, std::move(sink)} {}

  /// Sees what roomhost sends. The text is empty for a request that ends with no answer.
  std::function<void(Outgoing)> on_message;

  void send(Outgoing message) override { on_message(std::move(message)); }
  void withdraw(RequestId request, std::string /*notice*/) override { on_message({"", request}); }
};

/// An agent that speaks ACP as Claude's adapter does, and calls the room's tools at their endpoint.
/// It also has the actions `agent: open session`, whose failure is a refusal, and `agent: list
/// tools`, whose failure is that it never does.
class FakeAcpAgent final : public ScriptedAgent {
public:
  FakeAcpAgent(Actions& actions, Owner owner, ChannelSink sink, ProcessSpec process)
      : ScriptedAgent{actions, std::move(owner), std::move(sink), std::move(process)} {}

  /// `endpoint` may be null.
  void connect(const std::shared_ptr<FakeEndpoint>& endpoint);
  bool has_endpoint() const { return !endpoint_.expired(); }

  /// Empty until it has one. A new one is named after its generation.
  const std::string& session() const { return session_; }
  /// How many messages from the endpoint belonged to no open request, or to another.
  std::size_t stray_messages() const { return stray_messages_; }

  /// While it opens a session: has this in its conversation, which is otherwise empty.
  void replay_prompt(std::string_view text);
  void say(std::string_view text) override;
  void think(std::string_view text) override;
  void finish_use(const std::string& id, const Json& result) override;
  void cancel(const std::string& id) override;

  void send(Outgoing message) override;

private:
  void begin_use(const std::string& id, std::string_view tool, std::string_view arguments) override;
  /// The tool may also have the `mcp__` that it has for OMP.
  void begin_call(const std::string& id, std::string_view tool,
                  std::string_view arguments) override;
  void take_request(const std::string& method, const Json& request);
  void open_session(const Json& request);
  void begin_run(const Json& request);
  void end_run(std::string_view stop_reason);
  void take_permit(const Json& response);
  void take_tool_message(Outgoing message);
  void list_tools();
  void ask_endpoint(const std::string& id, std::string_view method, const JsonObject& params);
  void respond(JsonView request, const JsonObject& result);
  void refuse(JsonView request, std::string_view why);
  void update(std::string_view type, JsonObject fields);

  std::weak_ptr<FakeEndpoint> endpoint_;
  std::string session_;
  Json prompt_;
  RequestId last_request_;
  /// The id of each open request at the endpoint.
  std::map<RequestId, std::string> requests_;
  std::set<RequestId> given_up_;
  std::size_t stray_messages_ = 0;
};

} // namespace roomhost::testkit
