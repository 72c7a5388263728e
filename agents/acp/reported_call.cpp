#include <roomhost/agents/acp/reported_call.hpp>

#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost::acp {
namespace {

constexpr std::size_t most_terminal_bytes = 1 * mib;

} // namespace

void ReportedCall::update(const Json& fields) {
  for (const auto& [key, text] :
       {std::pair{"name", &name}, {"title", &title}, {"kind", &kind}, {"status", &status}})
    if (const auto given = fields[key]; given.is_string())
      *text = given.string();
  for (const auto& [key, value] : {std::pair{"rawInput", &input},
                                   {"rawOutput", &output},
                                   {"content", &content},
                                   {"locations", &locations}})
    if (const auto given = fields[key]; !given.missing())
      *value = fields.share(given);
  if (first_title.empty())
    first_title = title;
  const auto extra = fields["_meta"];
  if (meta.missing() && extra.is_object())
    meta = fields.share(extra);
  if (terminal_output.size() < most_terminal_bytes)
    terminal_output += extra["terminal_output_delta"]["data"].string();
}

bool ReportedCall::may_write() const {
  return !is_among(kind, {"read", "search", "think", "fetch"});
}

Json ReportedCall::arguments() const {
  if (input.is_object())
    return input;
  JsonObject shown;
  shown.add(kind == "execute" ? "command" : "title", title).add_if_present("input", input);
  JsonArray paths;
  for (const auto& location : locations.elements())
    paths.add(location["path"].string());
  JsonArray changes;
  for (const auto& part : content.elements())
    if (part["type"].equals("diff"))
      changes.add(JsonObject{}
                      .add_if_present("path", part["path"])
                      .add_if_present("oldText", part["oldText"])
                      .add_if_present("newText", part["newText"]));
  if (!paths.empty())
    shown.add("paths", paths);
  if (!changes.empty())
    shown.add("changes", changes);
  return shown.json();
}

Json ReportedCall::result() const {
  const auto as_text = status == "completed" ? text_result : error_result;
  if (!terminal_output.empty())
    return as_text(terminal_output);
  // Beside this, the content is the same text dressed for an editor.
  if (output.is_string())
    return as_text(output.string());
  JsonArray blocks;
  for (const auto& part : content.elements())
    if (part["type"].equals("content") && part["content"].is_object())
      blocks.add(part["content"]);
  if (blocks.empty())
    for (const auto& block : output["result"]["content"].elements())
      blocks.add(block);
  JsonObject shaped;
  shaped.add("content", blocks);
  if (const auto structured = output["result"]["structuredContent"]; !structured.missing())
    shaped.add("structuredContent", structured);
  return (status == "completed" ? shaped : shaped.add("isError", true)).json();
}

} // namespace roomhost::acp
