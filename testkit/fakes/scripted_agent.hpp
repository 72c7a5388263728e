#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/testkit/fakes/handle.hpp>

#include <set>

namespace roomhost::testkit {

/// One run of an agent that does what a test tells it, whichever protocol it speaks. Its actions
/// are `agent: start`, `agent: abort` and `agent: take result`, whose failure is its death; and
/// `agent: finish`, whose failure is an error from the model. Hold that to keep a turn running.
class ScriptedAgent : public FakePeer {
public:
  /// What roomhost said about one of the agent's calls or questions.
  struct Reply {
    std::string id;
    Json body;
  };

  ScriptedAgent(Actions& actions, Owner owner, ChannelSink sink, ProcessSpec process)
      : FakePeer{actions, "agent", std::move(owner), std::move(sink)}, process_{
                                                                           std::move(process)} {}

  const ProcessSpec& process() const { return process_; }
  bool running() const { return running_; }
  const std::vector<std::string>& tools() const { return tools_; }
  const std::vector<std::string>& prompts() const { return prompts_; }
  const std::set<std::string>& open_calls() const { return open_calls_; }
  const std::vector<Reply>& results() const { return results_; }
  const std::vector<Reply>& updates() const { return updates_; }
  /// For each `use`: `{allowed}`, and from OMP's stand-in `remark`.
  const std::vector<Reply>& permits() const { return permits_; }

  virtual void say(std::string_view text) = 0;
  virtual void think(std::string_view text) = 0;
  /// Begins a call of a built-in tool, and asks leave to run it. A refusal ends it.
  void use(const std::string& id, std::string_view tool, std::string_view arguments = "{}") {
    begin_use(id, tool, arguments);
  }
  virtual void finish_use(const std::string& id, const Json& result) = 0;
  void call(const std::string& id, std::string_view tool, std::string_view arguments = "{}") {
    open_calls_.insert(id);
    begin_call(id, tool, arguments);
  }
  virtual void cancel(const std::string& id) = 0;

  void withdraw(RequestId /*request*/, std::string /*notice*/) override {}

  /// Sees each line as roomhost sends it.
  std::function<void(const Json&)> on_line;

protected:
  virtual void begin_use(const std::string& id, std::string_view tool,
                         std::string_view arguments) = 0;
  virtual void begin_call(const std::string& id, std::string_view tool,
                          std::string_view arguments) = 0;

  ProcessSpec process_;
  bool running_ = false;
  std::size_t runs_ = 0;
  std::set<std::string> open_calls_;
  std::vector<std::string> tools_;
  std::vector<std::string> prompts_;
  std::vector<Reply> results_;
  std::vector<Reply> updates_;
  std::vector<Reply> permits_;
};

} // namespace roomhost::testkit
