#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/spec.hpp>

// What the program around a host gives to a room as C++ functions: tools, and a resolver.

namespace roomhost {

struct FunctionCall {
  RoomId room;
  Generation generation;
  /// Absolute, with no symbolic link in it.
  std::filesystem::path workspace;
  /// An object, as the caller wrote it. Nobody has checked it against the tool's schema.
  Json arguments;
};

/// Called on the host's loop, so it must not block. It may answer from any thread, at any time. The
/// token is stopped once the answer is no longer wanted: at a cancel, the deadline or a retirement.
///
/// The answer is MCP's `CallToolResult`. An `Error` fails the call as a server's own error does:
/// the model is not told its detail. So does throwing, or dropping the handler uncalled.
using ToolFunction = std::function<void(FunctionCall, std::stop_token, Handler<Json>)>;

struct FunctionTool {
  std::string name;
  std::string description;
  /// The text of a JSON Schema.
  std::string input_schema = R"({"type":"object"})";
  ToolFunction run;
};

struct FunctionTools {
  std::vector<FunctionTool> tools;
};

/// A server like any other: for `RoomSettings::own_servers`, the platform or a resolver's answer.
ServerSpec function_server(std::string name, std::vector<FunctionTool> tools);

ResolverSpec function_resolver(ResolverFunction resolve);

/// A `CallToolResult` that holds this text.
Json text_result(std::string_view text);

/// The same with `isError`: a failure that the model is meant to read.
Json error_result(std::string_view text);

/// The text of a `CallToolResult`, a line for each piece.
std::string result_text(JsonView result);

} // namespace roomhost
