#include <roomhost/messages/environment.hpp>

#include <algorithm>
#include <array>

namespace roomhost {
namespace {

constexpr auto inherited_names = std::to_array<std::string_view>(
    {"PATH", "LANG", "LANGUAGE", "TZ", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
     "http_proxy", "https_proxy", "all_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
     "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"});

} // namespace

Environment inherited_environment(const Environment& own) {
  Environment kept;
  for (const auto& [name, value] : own)
    if (name.starts_with("LC_") ||
        std::find(inherited_names.begin(), inherited_names.end(), name) != inherited_names.end())
      kept.emplace(name, value);
  return kept;
}

void keep_loopback_from_proxy(Environment& environment) {
  const auto listed = environment[environment.contains("no_proxy") ? "no_proxy" : "NO_PROXY"];
  environment["NO_PROXY"] = environment["no_proxy"] =
      listed == "*" ? listed : (listed.empty() ? "" : listed + ',') + "127.0.0.1";
}

ProcessSpec server_process(const StdioServer& server, const std::filesystem::path& workspace,
                           const Environment& own) {
  ProcessSpec process{{server.command}, server.env, workspace};
  process.argv.insert(process.argv.end(), server.args.begin(), server.args.end());
  process.env.merge(inherited_environment(own));
  for (const auto* name : {"HOME", "USER"})
    if (const auto found = own.find(name); found != own.end())
      process.env.insert(*found);
  if (!server.cwd.empty())
    process.cwd /= server.cwd;
  return process;
}

} // namespace roomhost
