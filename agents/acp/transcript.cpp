#include <roomhost/agents/acp/transcript.hpp>

#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost::acp {
namespace {

constexpr std::size_t most_transcript_bytes = 16 * mib;

} // namespace

void Transcript::add(Speaker speaker, JsonView block, bool is_thought) {
  if (speaker != speaker_ || block_bytes_ > most_transcript_bytes)
    end_message();
  speaker_ = speaker;
  block_bytes_ += block.text().size();
  const auto type = block["type"];
  if (type.equals("image") || is_thought != thinking_)
    end_text();
  thinking_ = is_thought;
  if (type.equals("image"))
    blocks_.add(JsonObject{}
                    .add("type", "image")
                    .add_if_present("data", block["data"])
                    .add_if_present("mimeType", block["mimeType"]));
  else
    text_ += block["text"].string();
}

void Transcript::add_call(const ToolUse& tool, JsonView result) {
  if (speaker_ == Speaker::user)
    end_message();
  speaker_ = Speaker::assistant;
  end_text();
  const auto name = tool.server.empty() ? tool.name : "mcp__" + tool.server + '_' + tool.name;
  JsonObject call;
  call.add("type", "toolCall").add("id", tool.id).add("name", name);
  blocks_.add(call.add("arguments", tool.arguments));
  end_message();
  JsonObject message;
  message.add("role", "toolResult").add("toolCallId", tool.id).add("toolName", name);
  keep(message.add("content", result["content"]).add("isError", result["isError"].is_true()));
}

void Transcript::end_text() {
  const std::string_view type = thinking_ ? "thinking" : "text";
  if (!text_.empty())
    blocks_.add(JsonObject{}.add("type", type).add(type, std::exchange(text_, {})));
}

void Transcript::end_message() {
  end_text();
  block_bytes_ = 0;
  if (!blocks_.empty())
    keep(JsonObject{}
             .add("role", speaker_ == Speaker::user ? "user" : "assistant")
             .add("content", std::exchange(blocks_, {})));
}

void Transcript::keep(JsonObject message) {
  bytes_ += messages_.emplace_back(message.json()).text().size();
  for (; bytes_ > most_transcript_bytes && messages_.size() > 1; messages_.pop_front())
    bytes_ -= messages_.front().text().size();
}

std::string Transcript::last_prompt() const {
  const auto last = std::find_if(messages_.rbegin(), messages_.rend(),
                                 [](const Json& each) { return each["role"].equals("user"); });
  return last == messages_.rend() ? "" : std::string{trim(result_text(*last))};
}

Json Transcript::messages() const {
  auto so_far = *this;
  so_far.end_message();
  JsonArray all;
  for (const auto& message : so_far.messages_)
    all.add(message);
  return all.json();
}

} // namespace roomhost::acp
