#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/turn.hpp>

#include <deque>

namespace roomhost::acp {

/// The conversation as the agent has replayed and reported it, in the shapes of OMP's messages.
/// Only the newest 16 MiB are kept.
class Transcript {
public:
  enum class Speaker { user, assistant };

  /// One content block of ACP's. Text joins the text before it.
  void add(Speaker speaker, JsonView block, bool is_thought = false);
  void add_call(const ToolUse& tool, JsonView result);
  void end_message();

  Json messages() const;
  /// The text of the user's last message that has ended, trimmed.
  std::string last_prompt() const;

private:
  void end_text();
  void keep(JsonObject message);

  std::deque<Json> messages_;
  std::size_t bytes_ = 0;

  /// The message that is being written.
  Speaker speaker_ = Speaker::user;
  JsonArray blocks_;
  std::size_t block_bytes_ = 0;
  std::string text_;
  bool thinking_ = false;
};

} // namespace roomhost::acp
