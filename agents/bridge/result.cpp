#include <roomhost/agents/bridge/result.hpp>

#include <roomhost/agents/bridge/structured.hpp>
#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

template <class Text>
JsonObject text_block(const Text& text) {
  JsonObject block;
  block.add("type", "text").add("text", text);
  return block;
}

/// A model's provider refuses other formats, and then every later request of the conversation.
bool is_model_image(JsonView mime_type) {
  return mime_type.equals("image/png") || mime_type.equals("image/jpeg") ||
         mime_type.equals("image/gif") || mime_type.equals("image/webp");
}

/// A block that the agent cannot take, as a JSON string. It is pieced together from the block's own
/// strings, undecoded, so that their escapes survive.
Json describe_block(JsonView block) {
  const auto inside = [](JsonView text) { return text.text().substr(1, text.text().size() - 2); };
  const auto source = block["resource"].is_object() ? block["resource"] : block;
  auto out = fmt::format("\"[{}]", inside(block["type"]));
  for (const auto* key : {"uri", "name", "mimeType", "description"})
    if (const auto value = source[key]; value.is_string())
      out.append("\\n").append(key).append(": ").append(inside(value));
  if (const auto text = source["text"]; text.is_string())
    out.append("\\n\\n").append(inside(text));
  return Json::trusted(std::move(out += '"'));
}

/// Nothing if a block is malformed.
std::optional<JsonArray> shape_content(JsonView content) {
  JsonArray blocks;
  for (const auto& block : content.elements()) {
    const auto type = block["type"];
    const bool text = type.equals("text");
    const bool image = type.equals("image");
    if (!type.is_string() || (text && !block["text"].is_string()) ||
        (image && !block["data"].is_string()))
      return std::nullopt;
    if (text || (image && is_model_image(block["mimeType"])))
      blocks.add(block);
    else
      blocks.add(text_block(describe_block(block)));
  }
  return blocks;
}

} // namespace

Json agent_result(JsonView result, const Limits& limits, ToolResults mode) {
  const auto content = result["content"];
  const auto structured = result["structuredContent"];
  const auto old_style = structured.missing() ? result["toolResult"] : JsonView{};
  auto blocks = shape_content(content);
  const bool details_alone = content.missing() && (!structured.missing() || old_style.present());
  if (!blocks || !(content.is_array() || details_alone))
    return error_result("The tool's server answered with a result that is not valid MCP.");

  if (!structured.missing() &&
      (blocks->empty() || (mode == ToolResults::full && !text_repeats(content, structured))))
    blocks->add(text_block(utf8_prefix(structured.text(), limits.structured_text_bytes)));
  else if (blocks->empty() && old_style.present())
    blocks->add(text_block("The tool returned a result in an old format, with no text."));

  JsonObject shaped;
  shaped.add("content", *blocks);
  shaped.add_if_present("details", structured.missing() ? old_style : structured);
  if (result["isError"].is_true())
    shaped.add("isError", true);
  return shaped.json();
}

Json agent_failure(const Error& error, std::size_t detail_bytes) {
  switch (error.code) {
  case Errc::unknown_tool:
  case Errc::invalid_request:
  case Errc::at_capacity:
  case Errc::limit_exceeded:
  case Errc::timed_out:
  case Errc::generation_retired:
    return error_result(utf8_prefix(printable(error.message()), detail_bytes));
  default:
    return error_result("The tool call failed. The cause was reported to the operator.");
  }
}

Json with_text_added(const Json& result, std::string_view text) {
  JsonArray content;
  for (const auto& block : result["content"].elements())
    content.add(block);
  if (const auto structured = result["structuredContent"]; content.empty() && structured.present())
    content.add(text_block(structured.text()));
  return with_member(result, "content", content.add(text_block(text)).json());
}

std::optional<Error> argument_complaint(const Error& error, const Secrets& secrets) {
  constexpr std::int64_t invalid_params = -32602;
  // Only the detail has the server's secrets masked. It quotes the message after the code.
  const auto lead = fmt::format("{}: ", invalid_params);
  const auto at = error.detail.find(lead);
  if (JsonView{error.upstream}["code"].integer() != invalid_params || at == std::string::npos)
    return std::nullopt;
  return Error{Errc::invalid_request, secrets.mask(error.detail.substr(at + lead.size()))};
}

std::size_t image_bytes(const JsonView& shaped) {
  std::size_t bytes = 0;
  for (const auto& block : shaped["content"].elements())
    if (block["type"].equals("image"))
      bytes += block["data"].text().size();
  return bytes;
}

Json agent_progress(JsonView progress) {
  return JsonObject{}.add("content", JsonArray{}).add("details", progress).json();
}

} // namespace roomhost
