#include <roomhost/node/commands/commands.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/commands/local_room.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t table_columns = 100;

/// The start of the description, since the whole may run to pages.
std::string tool_summary(const Tool& tool, std::size_t most_bytes) {
  auto first = trim(tool.description);
  first = first.substr(0, first.find('\n'));
  if (const auto stop = first.find(". "); stop != first.npos)
    first = first.substr(0, stop + 1);
  if (first.size() <= most_bytes)
    return printable(trim(first));
  return printable(utf8_prefix(first, most_bytes - 3)) + "...";
}

std::string tools_table(const std::vector<Tool>& tools) {
  std::size_t width = 0;
  for (const auto& tool : tools)
    width = std::max(width, tool.name.size());
  const auto summary_bytes = table_columns - 2 - std::min(width, table_columns / 2);
  std::string table;
  for (const auto& tool : tools)
    table += fmt::format("{:{}}  {}\n", tool.name, width, tool_summary(tool, summary_bytes));
  return table;
}

std::string tools_json(const std::vector<Tool>& tools) {
  JsonArray array;
  for (const auto& tool : tools)
    array.add(to_json(tool));
  return array.take() + '\n';
}

} // namespace

ExitStatus tools_command(const ToolsOptions& options) {
  return with_local_room(load_tools_room(options.room), {}, [&](LocalRoom& room) {
    const auto tools = room.wait<ToolList>([&](auto done) { room.host().tools(room.id(), done); });
    if (!tools)
      return room.finish(tools.error());
    room.console().print(options.json ? tools_json(**tools) : tools_table(**tools));
    if ((*tools)->empty())
      room.console().progress("this room has no tools");
    return room.finish({});
  });
}

} // namespace roomhost
