#pragma once

#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/launch.hpp>
#include <roomhost/messages/secrets.hpp>

#include <span>

namespace roomhost {

/// What one generation's agent is made from. `workspace_marker` is already replaced everywhere.
struct AgentContext {
  /// Its provider, if it has one, is the relay: only the format, the address and the stand-in key.
  const AgentSpec& agent;
  const Limits& limits;
  const HostContext& host_context;
  std::filesystem::path workspace;
  /// The room's own, under the state folder. Erasing it erases the conversation.
  std::filesystem::path folder;
  /// Set over all else in the environment. A name with no value is removed.
  std::map<std::string, std::optional<std::string>> identity;
  /// The snapshot in native delivery; otherwise empty.
  std::vector<ServerSpec> servers;
};

/// All that it takes to run an agent.
struct AgentPlan {
  Overlay overlay;
  ProcessSpec process;
  /// The longest line that the agent may write.
  std::size_t max_line_bytes = 0;
  std::shared_ptr<const Secrets> secrets;
  std::shared_ptr<AgentDriver> driver;
  /// The agent takes its tools from a tool endpoint.
  bool needs_endpoint = false;
  /// These two are the context's `folder` and `agent.resume`.
  std::filesystem::path folder;
  bool continues = false;
};

inline const std::vector every_provider_api{ProviderApi::anthropic, ProviderApi::openai_responses,
                                            ProviderApi::gemini, ProviderApi::openai_chat};

/// One file of a conversation, on its way into a fork.
struct ForkedFile {
  /// The parent's workspace and the fork's.
  const std::string& from;
  const std::string& to;
  /// From the room's folder.
  const std::string& path;
  /// Its first 32 KiB.
  std::string& head;
};

/// What a checkpoint must have of an agent's conversation.
struct ConversationFiles {
  /// Files and folders, from the room's folder.
  std::vector<std::string_view> paths;
  /// Makes a file the fork's own. Null if no copy is safe.
  void (*relocate)(ForkedFile& file) = nullptr;
};

/// All that the rest of roomhost knows about one kind of agent.
struct AgentKind {
  /// Refuses, with `invalid_config` and what to do, an agent that could never start.
  std::function<Result<void>(const AgentSpec& agent)> check;
  /// Fails with `agent_failed` when the provider's key is missing.
  Result<void> (*check_key)(const AgentSpec& agent);
  /// Makes both checks. Fails with `invalid_config` too for a server that the agent would skip.
  std::function<Result<AgentPlan>(const AgentContext& context)> plan;

  /// The variables that can hold the key for `provider/model`, the usual one first.
  std::vector<std::string> (*key_names)(std::string_view model);
  /// What a generation leaves in a room's folder if its host is killed.
  std::function<std::vector<std::filesystem::path>(const std::filesystem::path& room_folder)>
      overlay_paths;
  /// The names that it may use for tools of its own, whether or not they are switched on.
  std::span<const std::string_view> own_tool_names;

  /// Its own list of MCP servers, in a project and in a home folder. Empty for those that the
  /// config's reader knows as clients.
  std::filesystem::path project_config;
  std::filesystem::path home_config;
  /// For advice: what a sandbox must show, and a command that proves it is installed.
  std::string_view programs;
  std::string_view version_command;
  /// In a spec, and of its folder under `agents/`.
  std::string_view name;
  /// What a room runs by default. Empty if there is nothing to install.
  std::string_view program;
  /// Whether `roomhost install` makes a faster program than the published one.
  bool has_fast_form = false;
  /// To be said before it is installed.
  std::string_view terms;

  AgentCapabilities capabilities;
  /// The formats in which it can speak to the relay, the usual one first.
  std::vector<ProviderApi> apis;
  /// What `"maxLiveAgents": "auto"` allows for a room with it.
  std::size_t memory_bytes = 0;
  /// In the room's folder. Set for a kind that finds its last conversation there by itself.
  std::string_view sessions_folder;
  ConversationFiles conversation;
};

} // namespace roomhost
