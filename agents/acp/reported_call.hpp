#pragma once

#include <roomhost/messages/turn.hpp>

namespace roomhost::acp {

/// All that an agent has said about one of its tool calls. Agents differ in what they leave out.
struct ReportedCall {
  std::string id;
  std::string name;
  std::string first_title;
  std::string title;
  std::string kind;
  std::string status;
  Json input;
  Json output;
  Json content;
  Json locations;
  /// The first that came.
  Json meta;
  std::string terminal_output;

  /// Takes in a `tool_call`, a `tool_call_update`, or the call in a request for permission.
  void update(const Json& fields);

  bool ended() const { return status == "completed" || status == "failed"; }
  bool may_write() const;
  /// Its input, or for an agent that gives none, all that it shows instead.
  Json arguments() const;
  /// In the form of an MCP result.
  Json result() const;
};

} // namespace roomhost::acp
