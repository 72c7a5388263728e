#include <roomhost/node/commands/rooms/checkpoint_commands.hpp>

#include <roomhost/config/document.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/node/commands/rooms/entry_text.hpp>
#include <roomhost/node/commands/rooms/printing.hpp>

#include <fmt/core.h>

namespace roomhost {

Result<void> print_diff(NodeClient& node, const RoomsOptions& options) {
  auto path = options.turn != 0
                  ? fmt::format("/v1/rooms/{}/turns/{}/diff?", options.room, options.turn)
                  : fmt::format("/v1/rooms/{}/diff?from={}&", options.room, options.from_turn);
  if (options.to_turn)
    path += fmt::format("to={}&", *options.to_turn);
  path += options.only_names ? "patch=false" : "patch=true";
  if (!options.json && !options.only_names)
    return node.download({"GET", path, "", {{"Accept", "text/x-diff"}}}, nullptr, print_result);
  const auto diff = node.ask({"GET", path});
  if (!diff || options.json)
    return print_json_line(diff);
  const auto lines = files_text((*diff)["files"]);
  return print_result(lines.empty() ? "" : lines + '\n');
}

Result<void> ask_rewind(NodeClient& node, const RoomsOptions& options) {
  if (!options.to_turn && options.undo.empty())
    return Error{Errc::invalid_request, "give --turn, or --undo"};
  JsonObject body;
  options.to_turn ? body.add("turn", *options.to_turn) : body.add("undo", options.undo);
  body.add("files", !options.keeps_files).add("conversation", !options.keeps_conversation);
  return print_json_line(node.ask({"POST", "/v1/rooms/" + options.room + "/rewind", body.take()}));
}

Result<void> ask_fork(NodeClient& node, const RoomsOptions& options, std::string_view spec) {
  const auto over = spec.empty() ? Json{} : config::parse_document(spec);
  if (!over)
    return Error{Errc::invalid_request, "the spec: " + over.error().detail};
  JsonObject body;
  body.add("id", options.new_room).add("workspace", options.workspace);
  body.add("turn", options.to_turn).add_if_present("spec", *over);
  return print_json_line(node.ask({"POST", "/v1/rooms/" + options.room + "/fork", body.take()}));
}

} // namespace roomhost
