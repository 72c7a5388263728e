#include <roomhost/messages/workspace_binding.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace roomhost {
namespace {

struct WorkspaceBinder {
  std::string_view workspace;

  void bind(std::string& text) const { replace_all(text, workspace_marker, workspace); }

  void bind(std::vector<std::string>& texts) const {
    for (auto& text : texts)
      bind(text);
  }

  void bind(std::map<std::string, std::string>& values) const {
    for (auto& [name, value] : values)
      bind(value);
  }

  template <class... Parts>
  void operator()(Parts&... parts) const {
    (bind(parts), ...);
  }
};

} // namespace

ServerSpec bound_to(std::string_view workspace, ServerSpec server) {
  if (auto* stdio = std::get_if<StdioServer>(&server.link)) {
    WorkspaceBinder{workspace}(stdio->command, stdio->args, stdio->env, stdio->cwd);
  } else if (auto* http = std::get_if<HttpServer>(&server.link)) {
    WorkspaceBinder{workspace}(http->headers, http->ca_file);
    const auto in_url = boost::urls::encode(workspace, boost::urls::unreserved_chars +
                                                           boost::urls::grammar::lut_chars{'/'});
    WorkspaceBinder{in_url}(http->url);
  }
  return server;
}

AgentSpec bound_to(std::string_view workspace, AgentSpec agent) {
  WorkspaceBinder{workspace}(agent.command, agent.args, agent.instructions, agent.env,
                             agent.provider_env);
  return agent;
}

SandboxSpec bound_to(std::string_view workspace, SandboxSpec sandbox) {
  WorkspaceBinder{workspace}(sandbox.read, sandbox.write);
  return sandbox;
}

} // namespace roomhost
