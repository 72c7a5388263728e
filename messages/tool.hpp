#pragma once

#include <roomhost/messages/json/json.hpp>

#include <memory>
#include <string>
#include <vector>

namespace roomhost {

/// An essential tool is always in the model's context; a discoverable one is looked up when needed.
enum class LoadMode { essential, discoverable };

/// A tool as a room offers it.
struct Tool {
  /// What MCP clients, the API and the command line call it.
  std::string name;
  std::string agent_name;
  std::string server;
  /// What its server calls it.
  std::string tool;
  std::string label;
  std::string description;
  LoadMode load_mode = LoadMode::discoverable;
  Json input_schema;
  /// The server's whole definition, as it came.
  Json definition;
};

using ToolList = std::shared_ptr<const std::vector<Tool>>;

/// Holds a call's slot and its result's share of `bufferedResultBytes`. Whoever writes the answer
/// keeps this until it is written.
using Receipt = std::shared_ptr<const void>;

struct ToolResult {
  /// MCP's `CallToolResult`, as it came: an object.
  Json result;
  Receipt receipt;
};

} // namespace roomhost
