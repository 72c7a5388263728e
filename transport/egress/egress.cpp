#include <roomhost/transport/egress/egress.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/egress/connection.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// Each is read in both cases: curl takes `http_proxy` only in lower case.
constexpr auto proxy_variables = std::to_array({"http_proxy", "https_proxy", "all_proxy"});

void name_sandbox_proxy(Environment& environment) {
  for (const auto* name : proxy_variables)
    environment[name] = environment[to_upper(name)] =
        fmt::format("http://127.0.0.1:{}", sandbox_proxy_port);
  environment["no_proxy"] = environment["NO_PROXY"] = "localhost,127.0.0.1,::1";
  // Without it, Node's own `fetch` and `http` ignore the others.
  environment["NODE_USE_ENV_PROXY"] = "1";
}

void remove_proxy_variables(Environment& environment) {
  for (const auto* name : proxy_variables) {
    environment.erase(name);
    environment.erase(to_upper(name));
  }
}

} // namespace

void add_egress(const std::shared_ptr<Dialer>& dialer, ProcessSpec& process,
                LaunchContext& launch_context, const EgressLimits& limits) {
  const auto& sandbox = launch_context.sandbox;
  auto& forwards = launch_context.forwards;
  if (!sandbox || !sandbox->restricts_network())
    return;
  if (sandbox->allow.empty()) {
    // The node's proxy is out of reach, and a program would send the relay's requests to it.
    if (!forwards.empty())
      remove_proxy_variables(process.env);
    return;
  }
  name_sandbox_proxy(process.env);
  const auto shared = std::make_shared<egress::Shared>(
      egress::Shared{dialer, AllowList{sandbox->allow}, limits, launch_context.on_denied});
  const auto connections = std::make_shared<egress::Connections>(shared);
  forwards.push_back(
      {sandbox_proxy_port, [connections](int socket) { connections->proxy(Descriptor{socket}); }});
  for (const auto& listed : shared->list.loopback_ports())
    forwards.push_back({listed.first, [connections, listed](int socket) {
                          connections->forward(Descriptor{socket}, listed.second, listed.first);
                        }});
}

} // namespace roomhost
