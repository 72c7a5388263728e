#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/testkit/fakes/handle.hpp>

#include <set>

namespace roomhost::testkit {

/// One run of an agent that speaks OMP's RPC mode. Its actions are `agent: start`, `agent: abort`
/// and `agent: take result`, whose failure is its death; `agent: take tools`, whose failure loses a
/// tool; and `agent: finish`, whose failure is an error from the model. Hold that to keep a turn
/// running. `agent: read steer` is the model's getting one.
class FakeAgent final : public FakePeer {
public:
  /// What roomhost said about one of the agent's calls or questions.
  struct Reply {
    std::string id;
    Json body;
  };

  FakeAgent(Actions& actions, Owner owner, ChannelSink sink, ProcessSpec process,
            std::shared_ptr<const std::vector<std::string>> own_tools);

  /// Adds the action `agent: start`.
  void boot();

  const ProcessSpec& process() const { return process_; }
  bool running() const { return running_; }
  const std::vector<std::string>& tools() const { return tools_; }
  const std::vector<std::string>& prompts() const { return prompts_; }
  const std::set<std::string>& open_calls() const { return open_calls_; }
  const std::vector<Reply>& results() const { return results_; }
  const std::vector<Reply>& updates() const { return updates_; }
  const std::vector<Reply>& answers() const { return answers_; }
  /// For each `use`: `{allowed, remark}`.
  const std::vector<Reply>& permits() const { return permits_; }

  void say(std::string_view text);
  void think(std::string_view text);
  /// Ends one reply of the model, with what was said and thought since the last.
  void reply();
  /// The results that it has taken are now in its conversation.
  void keep_results();
  /// Begins a call of a built-in tool, and asks leave to run it. A refusal ends it.
  void use(const std::string& id, std::string_view tool, std::string_view arguments = "{}");
  void finish_use(const std::string& id, const Json& result);
  void call(const std::string& id, std::string_view tool, std::string_view arguments = "{}");
  void cancel(const std::string& id);
  void ask(const std::string& id, std::string_view title);
  /// Starts a run that nobody prompted.
  void wake();

  void send(Outgoing message) override;
  void withdraw(RequestId /*request*/, std::string /*notice*/) override {}

  /// Sees each line as roomhost sends it.
  std::function<void(const Json&)> on_line;

private:
  void take_command(const std::string& type, const Json& command);
  void take_tools(const Json& command, bool all);
  void respond(const Json& command, const JsonObject& data = {});
  void emit(std::string_view type, JsonObject frame = {});
  void end_call(const std::string& id);
  void end_run(std::string_view stop_reason);
  void finish_abort();
  void end_message(std::string_view stop_reason);
  void take_steer(const Json& command);

  ProcessSpec process_;
  std::shared_ptr<const std::vector<std::string>> own_tools_;
  bool running_ = false;
  std::size_t runs_ = 0;
  std::string said_;
  std::string thought_;
  /// As in OMP, an abort waits for every open question.
  Json abort_;
  std::set<std::string> open_questions_;
  std::set<std::string> open_calls_;
  std::vector<std::string> tools_;
  std::vector<std::string> prompts_;
  std::vector<Reply> results_;
  std::vector<Reply> updates_;
  std::vector<Reply> answers_;
  std::vector<Reply> permits_;
};

} // namespace roomhost::testkit
