#include <roomhost/node/commands/rooms/entry_text.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/console.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// A string's value, and the JSON of anything else.
std::string plain(JsonView value) {
  return value.is_string() ? value.string() : std::string{value.missing() ? "" : value.text()};
}

std::string labelled(std::string_view label, JsonView value) {
  return value.missing() ? "" : fmt::format("{} {}", label, plain(value));
}

std::string tool_text(JsonView tool) {
  const auto server = tool["server"].string();
  return fmt::format("{}{}{} {}", server, server.empty() ? "" : "/", tool["name"].string(),
                     plain(tool["arguments"]));
}

std::string result_text(JsonView result) {
  std::vector<std::string> parts;
  for (const auto& part : result["content"].elements())
    parts.push_back(part["text"].is_string() ? part["text"].string()
                                             : '[' + part["type"].string() + ']');
  return parts.empty() ? plain(result) : join(parts, "\n");
}

std::string error_text(JsonView error) {
  return error.is_object() ? error["code"].string() + ": " + error["detail"].string()
                           : plain(error);
}

std::vector<std::string> parts_of(EntryType type, JsonView entry) {
  switch (type) {
  case EntryType::turn_queued:
  case EntryType::turn_steered:
    return {plain(entry["prompt"]),
            entry["images"].elements().empty() ? "" : labelled("images", entry["images"])};
  case EntryType::turn_started:
  case EntryType::turn_resumed:
    return {labelled("generation", entry["generation"]), plain(entry["model"])};
  case EntryType::message:
  case EntryType::thinking:
    return {plain(entry["text"]), entry["partial"].is_true() ? "(cut off)" : ""};
  case EntryType::tool_started:
    return {plain(entry["id"]), tool_text(entry)};
  case EntryType::tool_ended:
    return {plain(entry["id"]), plain(entry["outcome"]), plain(entry["durationMs"]) + " ms",
            error_text(entry["error"]), result_text(entry["result"])};
  case EntryType::question_opened:
    return {plain(entry["id"]), plain(entry["title"]), tool_text(entry["tool"])};
  case EntryType::question_closed:
    return {plain(entry["id"]), plain(entry["outcome"]), plain(entry["value"]),
            plain(entry["reason"])};
  case EntryType::usage:
    return {
        labelled("input", entry["usage"]["input"]), labelled("output", entry["usage"]["output"]),
        entry["estimated"].is_true() || entry["usage"]["estimated"].is_true() ? "(estimated)" : ""};
  case EntryType::turn_ended:
    return {plain(entry["status"]), error_text(entry["error"])};
  case EntryType::files_changed:
    return {files_text(entry["files"]), labelled("and more:", entry["more"])};
  case EntryType::rewound:
    return {labelled("to turn", entry["toTurn"]), labelled("undid", entry["undid"]),
            entry["files"].is_false() ? "(not the files)" : "",
            entry["conversation"].is_false() ? "(not the conversation)" : "",
            labelled("undo", entry["undo"])};
  case EntryType::forked:
    return {labelled("parent", entry["parent"]), labelled("at turn", entry["atTurn"]),
            labelled("child", entry["child"])};
  case EntryType::notice:
    break;
  }
  return {plain(entry["code"]), plain(entry["detail"])};
}

} // namespace

std::string files_text(JsonView files) {
  std::vector<std::string> lines;
  for (const auto& file : files.elements())
    lines.push_back(
        fmt::format("{} {} +{} -{}", plain(file["status"]),
                    printable(file["oldPath"].missing()
                                  ? plain(file["path"])
                                  : plain(file["oldPath"]) + " -> " + plain(file["path"])),
                    plain(file["additions"]), plain(file["deletions"])));
  return join(lines, "\n");
}

std::string entry_text(const JournalEntry& entry) {
  const auto turn = entry.turn ? fmt::format("turn {}", entry.turn.value) : "no turn";
  auto text = fmt::format("{}  {}  {}  {}", entry.seq.value, entry.json["time"].string(), turn,
                          entry.json["type"].string());
  auto parts = parts_of(entry.type, entry.json);
  parts.push_back(labelled("cut from", entry.json["cut"]));
  for (const auto& part : parts)
    if (const auto shown = trim(part); !shown.empty())
      text.append("  ").append(shown);
  text = terminal_text(text);
  replace_all(text, "\n", "\n    ");
  return text + '\n';
}

} // namespace roomhost
