#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::acp {

/// What a session is opened with.
struct SessionOptions {
  std::string cwd;
  Json meta;
  std::string instructions;
  std::filesystem::path guard;
  bool native = false;
  std::vector<NativeServer> native_servers;
};

/// What the agent says of itself in its answer to `initialize`.
struct Greeting {
  Greeting() = default;
  explicit Greeting(JsonView result);

  /// The method that opens an earlier conversation. Empty if it has none.
  std::string_view reopens_with;
  bool takes_images = false;
  bool takes_http = false;
  bool takes_instructions = false;
  bool takes_title = false;
  bool steers = false;
};

JsonObject initialize_params();

/// For `session/new`, and with an id added for the two that open an earlier one.
JsonObject session_params(const SessionOptions& options, const Greeting& greeting,
                          const ToolAccess& tools);

JsonObject text_content(std::string_view text);

/// The snapshot as an agent is handed it. Adds the files that stdio servers are started from.
Result<std::vector<NativeServer>> native_servers(const AgentContext& context, const Layout& layout,
                                                 Overlay& overlay);

} // namespace roomhost::acp
