#pragma once

#include <roomhost/agents/acp/profile.hpp>
#include <roomhost/agents/acp/tool_server.hpp>
#include <roomhost/agents/acp/transcript.hpp>

namespace roomhost::acp {

/// The tool calls that the agent reports, and its requests for permission. Those of the bridge's
/// tools make no step: they are recorded and approved as they reach the tool server.
class Calls {
public:
  Calls(const Profile& profile, const std::vector<NativeServer>& native_servers,
        const ToolServer& bridge, Transcript& transcript);

  /// Takes a `tool_call` or a `tool_call_update`, and says whether that has ended a call. Unless it
  /// is `live`, it only goes into the transcript.
  bool read(const Json& update, bool live, Steps& out);
  /// Unless it is `live`, it is refused.
  void ask(const Json& request, bool live, Steps& out);
  void permit(const std::string& request, bool allowed, Steps& out);
  void refuse_all(Steps& out);
  /// Agents leave calls open when they are cancelled.
  void end_all(Steps& out);

  bool asking() const { return !permissions_.empty(); }
  /// The name of the newest call that has started. Empty if there is none.
  std::string in_use() const;

private:
  struct Call {
    ReportedCall reported;
    /// Set once the turn has heard of it.
    std::string started_as;
    std::uint64_t order = 0;
    Json approved_arguments;
  };

  struct Permission {
    std::string call;
    Json arguments;
    Json options;
  };

  Call* open(const std::string& id);
  /// With the spec's name for a native server.
  ToolUse identify(const ReportedCall& call) const;
  bool is_bridged(const ToolUse& tool) const { return bridges_ && tool.server == bridge_name; }
  void end(const std::string& id, Steps& out);

  const Profile& profile_;
  std::map<std::string, std::string> server_names_;
  bool bridges_;
  const ToolServer& bridge_;
  Transcript& transcript_;
  std::map<std::string, Call> calls_;
  std::uint64_t opened_ = 0;
  /// By the JSON text of the request's id.
  std::map<std::string, Permission> permissions_;
};

} // namespace roomhost::acp
