#pragma once

#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/secrets.hpp>

namespace roomhost::acp {

/// What the model says during one prompt. ACP marks neither where a reply ends, nor when the model
/// gets a steer, so both are told from what follows.
class Run {
public:
  bool stopping = false;
  /// The agent has said so, and gives the cause as its last text.
  bool failed = false;

  /// `message` is the agent's id for it, if it gives one.
  void say(std::string delta, bool is_thought, const std::string& message, Steps& out);
  void on_call_started(Steps& out);
  void on_call_ended() { asks_model_again(); }
  /// An agent may keep a `late` one until its model has finished.
  void hold_steer(std::string text, bool late) {
    (late ? late_steers_ : steers_).push_back(std::move(text));
  }

  /// Takes the answer to `session/prompt`.
  void end(JsonView response, const Secrets& secrets, Steps& out);

private:
  void end_reply(Steps& out);
  void asks_model_again() { steers_sent_ = steers_.size(); }
  void report_steers(Steps& out);

  std::string message_;
  std::string text_;
  bool replying_ = false;
  bool has_said_ = false;
  std::vector<std::string> steers_;
  std::vector<std::string> late_steers_;
  /// How many of `steers_` the model's next reply has seen.
  std::size_t steers_sent_ = 0;
};

/// What a JSON-RPC error says, masked.
std::string error_text(JsonView error, const Secrets& secrets);

} // namespace roomhost::acp
