#include <roomhost/node/commands/commands.hpp>

#include <roomhost/config/spelling.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/input.hpp>
#include <roomhost/node/commands/local_room.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

Result<Json> read_arguments(const std::string& argument, const Limits& limits) {
  auto text = argument_or_stdin(argument, limits.pending_bytes);
  if (text.size() > limits.pending_bytes)
    return over_limit(Errc::limit_exceeded, "the arguments are too large", limits,
                      &Limits::pending_bytes);
  auto arguments = Json::parse(std::move(text), limits.json_depth);
  if (!arguments && arguments.error().code == Errc::limit_exceeded)
    return over_limit(Errc::limit_exceeded, "the arguments are nested too deeply", limits,
                      &Limits::json_depth);
  if (!arguments)
    return Error{Errc::invalid_request, "in the arguments: " + arguments.error().detail};
  if (!arguments->is_object())
    return Error{Errc::invalid_request, "the arguments must be a JSON object"};
  return arguments;
}

/// A piece of content that is not text is named, and `--json` has the rest of it.
std::string content_text(JsonView piece) {
  const auto source = piece["resource"].is_object() ? piece["resource"] : piece;
  if (source["text"].is_string())
    return source["text"].string();
  std::vector<std::string> facts{piece["type"].string()};
  for (const auto* key : {"name", "uri", "mimeType"})
    if (source[key].is_string())
      facts.push_back(source[key].string());
  return fmt::format("[{}]", join(facts, " "));
}

void print_result_text(Console& console, JsonView result) {
  const auto content = result["content"].elements();
  for (const auto& piece : content) {
    console.print(content_text(piece));
    console.end_line();
  }
  for (const auto* key : {"structuredContent", "toolResult"})
    if (content.empty() && result[key].present())
      console.print(std::string{result[key].text()} + '\n');
}

/// The tools that `wanted` misspells, with or without their server's prefix; else those it is in.
std::vector<std::string> near_tool_names(std::string_view wanted, const std::vector<Tool>& tools) {
  constexpr std::size_t most_names = 3;
  config::Keys spellings;
  for (const auto& tool : tools)
    spellings.insert(spellings.end(), {tool.name, tool.agent_name, tool.tool});
  const auto meant = config::nearest_key(wanted, spellings);
  std::vector<std::string> names;
  for (const auto& tool : tools)
    if (meant ? is_among(*meant, {tool.name, tool.agent_name, tool.tool})
              : to_lower(tool.name).find(to_lower(wanted)) != std::string::npos)
      names.push_back(tool.name);
  names.resize(std::min(names.size(), most_names));
  return names;
}

Error with_near_names(LocalRoom& room, Error unknown, std::string_view wanted) {
  const auto tools = room.wait<ToolList>([&](auto done) { room.host().tools(room.id(), done); });
  const auto near = tools ? near_tool_names(wanted, **tools) : std::vector<std::string>{};
  unknown.detail += near.empty() ? "; `roomhost tools` lists them"
                                 : fmt::format("; did you mean {}?", join(near, " or "));
  return unknown;
}

ExitStatus call_and_print(LocalRoom& room, const CallOptions& options, Json arguments) {
  auto answer = room.wait<ToolResult>([&](auto done) {
    room.host().call(room.id(), {options.tool, std::move(arguments)}, done);
  });
  if (!answer && answer.error().code == Errc::unknown_tool)
    return room.finish(with_near_names(room, answer.error(), options.tool));
  if (!answer)
    return room.finish(answer.error());
  if (options.json)
    room.console().print(std::string{answer->result.text()} + '\n');
  else
    print_result_text(room.console(), answer->result);
  answer->receipt.reset();
  const auto status = room.finish({});
  return answer->result["isError"].is_true() ? ExitStatus::failed : status;
}

} // namespace

ExitStatus call_command(const CallOptions& options) {
  const auto setup = load_tools_room(options.room);
  if (!setup)
    return fail_with(setup.error());
  const auto arguments = read_arguments(options.arguments, setup->settings.limits);
  if (!arguments)
    return fail_with(arguments.error());
  return with_local_room(
      setup, {}, [&](LocalRoom& room) { return call_and_print(room, options, *arguments); });
}

} // namespace roomhost
