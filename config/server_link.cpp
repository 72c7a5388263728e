#include <roomhost/config/server_link.hpp>

#include <roomhost/config/env_file.hpp>
#include <roomhost/config/sandbox.hpp>
#include <roomhost/config/server_oauth.hpp>
#include <roomhost/config/values.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::config {
namespace {

const Keys url_keys{"url", "serverUrl", "httpUrl"};
const Keys type_keys{"type", "transportType", "transport"};
const Keys stdio_only_keys{"args", "env", "environment", "envFile", "env_vars", "cwd", "network"};
const Keys http_only_keys{
    "headers", "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var", "caFile",
    "oauth",   "auth"};

/// `remote` is OpenCode's word for either HTTP transport.
enum class LinkType { unstated, stdio, remote, streamable, sse };

LinkType link_type_of(const Field& field) {
  const auto name = to_lower(field.literal());
  if (name == "stdio" || name == "local")
    return LinkType::stdio;
  if (is_among(name, {"http", "streamable-http", "streamable_http", "streamablehttp"}))
    return LinkType::streamable;
  if (name == "sse")
    return LinkType::sse;
  if (name != "remote")
    field.fail(R"(this transport is not supported; use "stdio", "http" or "sse")");
  return LinkType::remote;
}

/// The first of `keys` that is given. Any other must read the same.
template <class Read>
Field agreeing_key(const Section& entry, const Keys& keys, Read read) {
  auto first = entry.member(keys.front(), {});
  for (const auto& member : entry.members()) {
    if (!member || !is_among(member.key(), keys))
      continue;
    if (!first)
      first = member;
    else if (read(first) != read(member))
      entry.fail(fmt::format(R"("{}" and "{}" differ; keep one)", first.key(), member.key()));
  }
  return first;
}

/// Whether the field is given and may be used: only a file may reach into roomhost's own files
/// and environment.
bool reaches_outside(const Field& field) {
  if (!field.blank() && !field.reading().file())
    field.fail("can be used only in a config file; give the values themselves");
  return !field.blank() && field.reading().file();
}

/// The value of the variable that a field names, in Codex's way.
Result<std::string> named_variable(const Field& field) {
  auto& reading = field.reading();
  const auto& environment = reading.file()->environment;
  const auto name = field.literal();
  const auto found = environment.find(name);
  if (found != environment.end() && reading.spend(found->second.size()))
    return found->second;
  // What is not in capitals may be the secret itself, pasted in place of its name.
  return Error{Errc::invalid_config,
               fmt::format("the variable {} is not set",
                           to_upper(name) == name ? in_quotes(name) : "that it names")};
}

std::string needed_variable(const Field& field) {
  if (field.reading().copying())
    return "${" + field.literal() + "}";
  const auto value = named_variable(field);
  if (!value)
    field.fail(value.error().detail);
  return value ? std::string{trim(*value)} : std::string{};
}

Environment read_env_file(const Field& field) {
  if (!reaches_outside(field))
    return {};
  auto& reading = field.reading();
  auto path = field.text(InRoom::yes);
  replace_all(path, workspace_marker, reading.workspace().native());
  path = resolve_path(field, path);
  const auto text = reading.read_file(path);
  if (!text) {
    field.fail(text.error().detail);
    return {};
  }
  auto environment = parse_env_file(*text);
  if (!environment)
    field.fail(printable(path) + ": " + environment.error().detail);
  return environment ? std::move(*environment) : Environment{};
}

Environment read_server_environment(const Section& entry) {
  const auto own = entry.one_of({"env", "environment"});
  if (entry.reading().copying())
    return read_environment(own, InRoom::yes);
  auto environment = read_env_file(entry["envFile"]);
  if (const auto forwarded = entry["env_vars"]; reaches_outside(forwarded))
    for (const auto& name : forwarded.elements()) {
      if (const auto value = named_variable(name))
        environment[name.literal()] = *value;
      else
        name.warn(value.error().detail + ", so the server does not get it");
    }
  return read_environment(own, InRoom::yes, std::move(environment));
}

void warn_of_unsplit_command(const Field& field, const StdioServer& server) {
  const auto* file = field.reading().file();
  if (!file || server.command.find(' ') == std::string::npos)
    return;
  auto command = server.command;
  auto folder = server.cwd.empty() ? std::string{workspace_marker} : server.cwd;
  for (auto* path : {&command, &folder})
    replace_all(*path, workspace_marker, field.reading().workspace().native());
  if (!file->exists(std::filesystem::path{folder} / command))
    field.warn(R"(holds a space, and there is no such program; put its arguments in "args")");
}

StdioServer read_stdio(const Section& entry) {
  auto command = entry["command"];
  auto args = entry["args"];
  StdioServer server{.env = read_server_environment(entry)};
  if (command.json().is_object()) { // As Zed used to write it.
    const Section nested{command};
    nested.allow_only({"path", "args", "env"});
    if (!args.blank())
      args.fail(R"(belongs inside "command" when that is an object)");
    command = nested["path"];
    args = nested["args"];
    server.env = read_environment(nested["env"], InRoom::yes, std::move(server.env));
  }
  const bool whole_argv = command.json().is_array();
  if (whole_argv && !args.blank())
    entry.fail(R"(has an array as "command", and "args" too; put every argument in one of them)");

  const auto argv = read_argv(command, InRoom::yes);
  const bool in_file = entry.reading().file() != nullptr;
  server.command = in_file && argv[0].starts_with("~/") ? resolve_path(command, argv[0]) : argv[0];
  server.args = whole_argv ? std::vector(argv.begin() + 1, argv.end()) : args.words(InRoom::yes);
  server.cwd = entry["cwd"].text(InRoom::yes);
  if (in_file)
    server.cwd = resolve_path(entry["cwd"], server.cwd);
  if (const auto network = entry["network"]; network.json().is_string())
    network.warn(R"(is ignored; roomhost's own is true, false or {"allow": [...]})");
  else if (network)
    server.network = read_network(network);
  warn_of_unsplit_command(command, server);
  return server;
}

Headers read_server_headers(const Section& entry) {
  auto headers = read_headers(entry.one_of({"headers", "http_headers"}), InRoom::yes);
  const auto add = [&](const Field& field, const std::string& name, const std::string& value) {
    if (!headers.emplace(name, value).second)
      field.fail("sets a header that another key sets too; keep one");
  };
  if (const auto named = entry["env_http_headers"]; reaches_outside(named)) {
    const Section variables{named};
    for (const auto& variable : variables.members())
      add(variable, variable.key(), needed_variable(variable));
  }
  if (const auto token = entry["bearer_token_env_var"]; reaches_outside(token))
    add(token, "Authorization", "Bearer " + needed_variable(token));
  if (const auto token = entry["bearer_token"])
    add(token, "Authorization", "Bearer " + token.text());
  check_headers(entry, headers);
  return headers;
}

HttpServer read_http(const Section& entry, const Field& url, LinkType type) {
  HttpServer server{read_url(url, InRoom::yes), read_server_headers(entry)};
  if (type == LinkType::sse && entry["httpUrl"])
    entry.fail(R"("httpUrl" means Streamable HTTP, but the type is "sse"; write "url")");
  if (type == LinkType::sse)
    server.transport = HttpTransport::sse;
  else if (type == LinkType::streamable || entry["httpUrl"])
    server.transport = HttpTransport::streamable;
  server.ca_file = read_path(entry["caFile"]);
  server.oauth = read_oauth(entry);
  return server;
}

} // namespace

decltype(ServerSpec::link) read_link(const Section& entry) {
  const auto url = agreeing_key(entry, url_keys, [](const Field& each) { return each.literal(); });
  const auto type_field = agreeing_key(entry, type_keys, link_type_of);
  const auto type = type_field ? link_type_of(type_field) : LinkType::unstated;
  const bool stdio = static_cast<bool>(entry["command"]);

  if (stdio && url)
    entry.fail(fmt::format(R"(has both "command" and "{}"; keep one)", url.key()));
  else if (!stdio && !url && entry["settings"])
    entry.fail(R"(is a Zed extension, which only Zed can start; give it a "command" or a "url", )"
               R"(or set "enabled": false)");
  else if (!stdio && !url)
    entry.fail(R"(needs a "command" or a "url")");
  else if (type_field && stdio != (type == LinkType::stdio))
    type_field.fail(fmt::format(R"(does not go with "{}"; correct it or leave it out)",
                                stdio ? "command" : url.key()));

  for (const auto& member : entry.members())
    if (!member.blank() && is_among(member.key(), stdio ? http_only_keys : stdio_only_keys))
      member.warn(fmt::format("is not used by a server with a {}", stdio ? "command" : "URL"));
  if (stdio)
    return read_stdio(entry);
  return read_http(entry, url, type);
}

} // namespace roomhost::config
