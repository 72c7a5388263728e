#pragma once

#include <roomhost/testkit/fakes/scripted_agent.hpp>

namespace roomhost::testkit {

/// An agent that speaks OMP's RPC mode. It also has the action `agent: take tools`, whose failure
/// loses a tool. `agent: read steer` is the model's getting one.
class FakeAgent final : public ScriptedAgent {
public:
  FakeAgent(Actions& actions, Owner owner, ChannelSink sink, ProcessSpec process,
            std::shared_ptr<const std::vector<std::string>> own_tools);

  /// Adds the action `agent: start`.
  void boot();

  const std::vector<Reply>& answers() const { return answers_; }

  void say(std::string_view text) override;
  void think(std::string_view text) override;
  /// Ends one reply of the model, with what was said and thought since the last.
  void reply();
  /// The results that it has taken are now in its conversation.
  void keep_results();
  void finish_use(const std::string& id, const Json& result) override;
  void cancel(const std::string& id) override;
  void ask(const std::string& id, std::string_view title);
  /// Starts a run that nobody prompted.
  void wake();

  void send(Outgoing message) override;

private:
  void begin_use(const std::string& id, std::string_view tool, std::string_view arguments) override;
  void begin_call(const std::string& id, std::string_view tool,
                  std::string_view arguments) override;
  void take_command(const std::string& type, const Json& command);
  void take_tools(const Json& command, bool all);
  void respond(const Json& command, const JsonObject& data = {});
  void emit(std::string_view type, JsonObject frame = {});
  void end_call(const std::string& id);
  void end_run(std::string_view stop_reason);
  void finish_abort();
  void end_message(std::string_view stop_reason);
  void take_steer(const Json& command);

  std::shared_ptr<const std::vector<std::string>> own_tools_;
  std::string said_;
  std::string thought_;
  /// As in OMP, an abort waits for every open question.
  Json abort_;
  std::set<std::string> open_questions_;
  std::vector<Reply> answers_;
};

} // namespace roomhost::testkit
