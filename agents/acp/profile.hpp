#pragma once

#include <roomhost/agents/acp/layout.hpp>
#include <roomhost/agents/acp/reported_call.hpp>
#include <roomhost/agents/launching.hpp>
#include <roomhost/messages/json/writer.hpp>

namespace roomhost::acp {

/// What the agent calls the room's tool endpoint.
inline constexpr std::string_view bridge_name = "room";

/// A server in native delivery.
struct NativeServer {
  ServerSpec spec;
  /// As the agent knows it.
  std::string name;
  /// For `session/new`.
  Json entry;
};

/// What a profile adds to a start.
struct Start {
  const AgentContext& context;
  const Layout& layout;
  const std::vector<NativeServer>& native_servers;

  /// Before `agent.args`.
  std::vector<std::string> args;
  /// Over `agent.env`, and under it.
  Environment env;
  Environment default_env;
  std::vector<Overlay::File> files;
  /// For an agent that runs on Node: CommonJS that it loads first, and its children do not.
  std::string_view preload;
  /// For opening a session.
  std::string cwd = context.workspace;
  JsonObject session_meta;
  /// Cleared by a profile that has put them into a file.
  std::string instructions = context.agent.instructions;
};

/// All that sets one agent apart from the others that speak ACP.
struct Profile {
  /// These are as in `AgentKind`.
  std::string_view name;
  std::string_view program;
  std::string_view programs;
  std::string_view version_command;
  std::string_view terms;
  std::vector<ProviderApi> apis;
  AgentCapabilities capabilities;
  std::size_t memory_bytes = 0;
  std::vector<std::string_view> own_tools;

  bool takes_context_window = false;
  bool takes_max_tokens = false;
  std::vector<OwnedFlag> owned_flags;
  /// In its own folder: what could hold a credential or run code, and so goes with the generation.
  std::vector<std::string_view> transient;
  ConversationFiles conversation;
  /// How the messages begin that it replays as the user's, and that are its own.
  std::vector<std::string_view> own_messages;
  /// It may take a prompt before it has digested the list of tools.
  bool needs_pause_after_listing = false;

  /// Beyond what follows from the above. May be null.
  Result<void> (*check)(const AgentSpec& agent) = nullptr;
  void (*prepare)(Start& start) = nullptr;
  /// The call's tool, with `server` as the session names it. Null for an agent that is not known.
  ToolUse (*identify)(const ReportedCall& call) = nullptr;
  /// Whether an update says that the turn has failed, though it will end as usual. May be null.
  bool (*reports_failure)(JsonView update) = nullptr;
  /// The server that has not started, if the agent reports that as a call with this id. May be
  /// null.
  std::string (*failed_server)(std::string_view call_id) = nullptr;

  bool is_known() const { return !program.empty(); }
  /// Whether `agent.command` is the default, which stands for `program`.
  bool runs_program(const AgentSpec& agent) const {
    return is_known() && agent.command == AgentSpec{}.command;
  }
};

/// For an agent that puts `prefix` before the bridge's tools.
inline ToolUse tool_named(std::string name, std::string_view prefix, const ReportedCall& call) {
  const bool bridged = name.starts_with(prefix);
  return {call.id, bridged ? name.substr(prefix.size()) : std::move(name),
          std::string{bridged ? bridge_name : ""}, call.arguments()};
}

} // namespace roomhost::acp
