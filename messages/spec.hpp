#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>
#include <roomhost/messages/limits.hpp>
#include <roomhost/messages/provider.hpp>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

namespace roomhost {

using Environment = std::map<std::string, std::string>;
using Headers = std::map<std::string, std::string>;
using Labels = std::map<std::string, std::string>;

/// Stands for the room's workspace in the text of a server or agent until a room starts. Literal
/// text cannot hold a NUL, so this is never mistaken for it.
inline constexpr std::string_view workspace_marker{"\0workspace\0", 11};

/// What a sandbox may reach, as in `SandboxSpec`.
struct NetworkSpec {
  bool open = true;
  std::vector<std::string> allow;

  bool operator==(const NetworkSpec&) const = default;
};

struct StdioServer {
  std::string command;
  std::vector<std::string> args;
  Environment env;
  /// Empty: the room's workspace.
  std::string cwd;
  /// In place of the room's. It needs a sandbox.
  std::optional<NetworkSpec> network;

  bool operator==(const StdioServer&) const = default;
};

enum class HttpTransport {
  /// No `type` was given: Streamable HTTP, or else HTTP+SSE.
  unstated,
  streamable,
  sse,
};

enum class OAuthGrant { authorization_code, client_credentials };

/// How roomhost gets a token for a server that asks for one. All of it may be left as it is.
struct OAuthSpec {
  bool enabled = true;
  OAuthGrant grant = OAuthGrant::authorization_code;
  /// Of a client that was registered beforehand.
  std::string client_id;
  std::string client_secret;
  /// PEM, to sign an assertion in place of sending a secret.
  std::string private_key;
  /// The one authorization server that may see those. Empty: the first that the server names.
  std::string issuer;
  /// The https URL of a client id metadata document.
  std::string client_metadata_url;
  /// Empty: those that the server asks for.
  std::vector<std::string> scopes;
  /// Empty: the host's own.
  std::string redirect_url;

  bool operator==(const OAuthSpec&) const = default;
};

struct HttpServer {
  std::string url;
  Headers headers;
  HttpTransport transport = HttpTransport::unstated;
  /// Trusted in place of the system's authorities.
  std::string ca_file;
  OAuthSpec oauth;

  bool operator==(const HttpServer&) const = default;
};

/// Tools that the host's own program serves.
struct FunctionTools;
using FunctionServer = std::shared_ptr<const FunctionTools>;

/// MCP's revisions that begin with `initialize`, and those from 2026-07-28 on, which have no
/// session.
enum class Era { legacy, modern };

/// Globs. With no `allow`, all is allowed; an empty one allows nothing. `deny` wins.
struct ToolFilter {
  std::optional<std::vector<std::string>> allow;
  std::vector<std::string> deny;

  bool restricts() const { return allow || !deny.empty(); }
  bool operator==(const ToolFilter&) const = default;
};

struct ServerSpec {
  std::string name;
  std::variant<StdioServer, HttpServer, FunctionServer> link;
  bool required = true;
  bool prefix = true;
  bool always_load = false;
  std::optional<Millis> start_timeout;
  std::optional<Millis> call_timeout;
  /// Matched against the server's own tool names.
  ToolFilter tools;
  /// To be masked beside its env and header values: what variables put into its other text.
  std::vector<std::string> secrets;
  /// Unset: found by asking the server.
  std::optional<Era> era;
  /// What the server may ask of a caller.
  bool sampling = true;
  bool elicitation = true;
  bool roots = false;

  bool operator==(const ServerSpec&) const = default;
};

/// What an empty workspace is cloned from.
struct RepositorySpec {
  /// http, https or file, or an absolute path.
  std::string url;
  /// A branch, a tag or a commit. Empty: the repository's default branch.
  std::string ref;
  Headers headers;

  bool operator==(const RepositorySpec&) const = default;
};

struct ResolveRequest {
  RoomId room;
  std::filesystem::path workspace;
  Generation generation;
};

struct ResolvedServers {
  std::vector<ServerSpec> servers;
  std::optional<Millis> expires_in;
  /// In place of the agent's own provider, and of its `base_url`, `api_key` and `provider_env`.
  std::optional<ProviderSpec> provider;
  /// In place of the room's own.
  std::optional<RepositorySpec> repository;
};

/// Runs in `cwd`, with roomhost's own environment under `env`.
struct CommandResolver {
  std::vector<std::string> command;
  Environment env;
  std::string cwd;

  bool operator==(const CommandResolver&) const = default;
};

struct HttpResolver {
  std::string url;
  Headers headers;
  std::string ca_file;

  bool operator==(const HttpResolver&) const = default;
};

/// Called on the host's loop, so it must not block. It may answer from any thread, at any time. The
/// token is stopped once the answer is no longer wanted.
using ResolverFunction =
    std::function<void(ResolveRequest, std::stop_token, Handler<ResolvedServers>)>;
using CallbackResolver = std::shared_ptr<const ResolverFunction>;

using ResolverSpec = std::variant<CommandResolver, HttpResolver, CallbackResolver>;

/// The product that the rooms belong to, whose own tools no other server may imitate.
struct PlatformSpec {
  std::string name;
  std::optional<ServerSpec> server;
  std::string endpoint_path;
  std::string caller_param;
  std::string browser_tool;
  /// The text of a JSON object.
  std::string browser_args = "{}";

  bool operator==(const PlatformSpec&) const = default;
};

enum class Delivery { bridge, native };
enum class Approval { never, writes, always };
/// `full` adds a server's complaint about the arguments, and `structuredContent` beside text.
enum class ToolResults { basic, full };

/// What becomes of the turns that a dead agent or a stopped host leaves unfinished.
enum class Recovery { fail, resume };

/// Names of built-in tools, and `server/tool` globs. The more specific pattern wins, and a tie
/// asks. A tool that none matches runs unasked.
struct ApprovalRules {
  std::vector<std::string> ask;
  std::vector<std::string> allow;

  bool operator==(const ApprovalRules&) const = default;
};

/// `acp` is any other agent that speaks the Agent Client Protocol.
enum class AgentKindId { omp, claude, codex, gemini, opencode, acp };

struct AgentSpec {
  /// The default stands for the program of the `kind`.
  std::vector<std::string> command{"omp"};
  std::vector<std::string> args;
  /// `provider/model`, or with `base_url` whatever that endpoint calls it.
  std::string model;
  std::string base_url;
  std::string api_key;
  Delivery delivery = Delivery::bridge;
  std::string instructions;
  /// Unset: all of them.
  std::optional<std::vector<std::string>> builtin_tools;
  Approval approval = Approval::never;
  Environment env;
  Environment provider_env;
  /// Whether a generation goes on with the room's last conversation.
  bool resume = true;
  /// In tokens: how many the model takes, and how many it may give in one reply.
  std::optional<std::uint64_t> context_window;
  std::optional<std::uint64_t> max_tokens;
  /// Whether the model takes images.
  std::optional<bool> images;
  ToolResults tool_results = ToolResults::basic;
  /// When set, they decide in place of `approval`.
  std::optional<ApprovalRules> approval_rules;
  Recovery recovery = Recovery::fail;
  /// Whether the default `command` stands for what `roomhost install` made, if that is there.
  bool prefers_install = true;
  /// With it, `model` is the provider's own name, and `base_url`, `api_key` and `provider_env` must
  /// be empty.
  std::optional<ProviderSpec> provider;
  AgentKindId kind = AgentKindId::omp;

  bool operator==(const AgentSpec&) const = default;
};

struct Identity {
  std::string agent_id;
  std::string workspace_id;

  bool operator==(const Identity&) const = default;
};

struct SandboxSpec {
  std::vector<std::string> read;
  std::vector<std::string> write;
  bool network = true;
  /// Unless it is empty, these are all that the sandbox reaches, whatever `network` says: names,
  /// `*.` patterns and addresses, each with an optional port.
  std::vector<std::string> allow;

  bool restricts_network() const { return !network || !allow.empty(); }
  bool operator==(const SandboxSpec&) const = default;
};

/// All that a room is, apart from its workspace. Rooms that are alike share one.
struct RoomSettings {
  /// The static set. Unused when there is a resolver.
  std::vector<ServerSpec> servers;
  std::optional<ResolverSpec> resolver;
  /// In every snapshot, beside the static or resolved servers.
  std::vector<ServerSpec> own_servers;
  std::optional<PlatformSpec> platform;
  std::optional<AgentSpec> agent;
  Identity identity;
  /// Matched against `server/tool`.
  ToolFilter tool_policy;
  bool tool_names_in_activity = true;
  std::optional<SandboxSpec> sandbox;
  Limits limits;
  /// Off for a room that only lends its tools, so that several can run in one folder.
  bool claims_workspace = true;
  Budget budget;
  /// For finding rooms, and for adding up their usage.
  Labels labels;
  /// In a node: whether the room's own token opens its files, its diffs and rewinding.
  bool files = false;
  /// Whether the files and the conversation are recorded before and after each turn.
  bool checkpoints = false;
  std::optional<RepositorySpec> repository;

  bool operator==(const RoomSettings&) const = default;
};

struct RoomSpec {
  /// Absolute.
  std::string workspace;
  std::shared_ptr<const RoomSettings> settings;
};

/// What a new spec does to a generation that is running.
enum class SpecChange {
  /// Retires it with `drain`.
  drain,
  /// Lets it run on, unless the room gains or loses its agent or changes its delivery.
  next_generation,
};

/// Says whether a room may have that workspace now. It is called off the loop, and may block.
using WorkspaceCheck = std::function<Result<void>(const std::filesystem::path& workspace)>;

} // namespace roomhost
