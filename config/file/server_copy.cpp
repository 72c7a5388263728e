#include <roomhost/config/file/server_copy.hpp>

#include <roomhost/config/server_entry.hpp>
#include <roomhost/config/values.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <algorithm>

namespace roomhost::config {
namespace {

// clang-format off
const Keys respelt_for_stdio{"command", "args", "env", "environment", "envFile", "cwd"};
const Keys respelt_for_http{
    "url", "serverUrl", "httpUrl", "headers", "http_headers", "env_http_headers", "bearer_token",
    "bearer_token_env_var", "caFile"};
const Keys respelt_for_both{
    "type", "transportType", "transport", "enabled", "disabled", "timeout", "startTimeoutMs",
    "callTimeoutMs", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "tools",
    "includeTools", "enabled_tools", "allowedTools", "excludeTools", "disabled_tools",
    "disabledTools", "sandboxEnabled"};
// clang-format on

template <class Value>
void add_unless_empty(JsonObject& out, std::string_view key, const Value& value) {
  if (!value.empty())
    out.add(key, value);
}

void copy_stdio(JsonObject& out, const StdioServer& server, const Section& entry) {
  out.add("command", server.command);
  add_unless_empty(out, "args", server.args);
  add_unless_empty(out, "cwd", server.cwd);
  if (!entry["envFile"].blank())
    out.add("envFile", read_path(entry["envFile"]));
  JsonObject env;
  for (const auto& [name, value] : server.env)
    env.add(name, value);
  for (const auto& member : entry.one_of({"env", "environment"}).json().members())
    if (member.value.missing()) // It removes what the envFile sets.
      env.add(member);
  if (const auto all = env.json(); all.text() != "{}")
    out.add("env", all);
}

void copy_http(JsonObject& out, const HttpServer& server) {
  if (server.transport != HttpTransport::unstated)
    out.add("type", server.transport == HttpTransport::sse ? "sse" : "http");
  out.add("url", server.url);
  add_unless_empty(out, "headers", server.headers);
  add_unless_empty(out, "caFile", server.ca_file);
}

void copy_other_keys(JsonObject& out, const ServerSpec& server, const Section& entry) {
  const bool stdio = std::holds_alternative<StdioServer>(server.link);
  for (const auto& member : entry.json().members()) {
    const auto key = member.key.string();
    const bool approvals = key == "tools" && member.value.is_object(); // As Codex has them.
    const bool said = is_among(key, respelt_for_both) ||
                      is_among(key, stdio ? respelt_for_stdio : respelt_for_http);
    if (member.value.missing() || (said && !approvals) ||
        (key == "name" && member.value.equals(server.name)))
      continue;
    if (is_annotation(key))
      out.add(member);
    else if (is_among(key, server_keys()) && !is_among(key, respelt_server_keys()))
      out.add(key, copy_value(entry[key]));
    else
      out.add("//" + key, member.value);
  }
}

} // namespace

const Keys& respelt_server_keys() {
  static const auto all = [] {
    auto keys = respelt_for_both;
    keys.insert(keys.end(), respelt_for_stdio.begin(), respelt_for_stdio.end());
    keys.insert(keys.end(), respelt_for_http.begin(), respelt_for_http.end());
    return keys;
  }();
  return all;
}

bool allows_by_pattern(const ServerSpec& server) {
  const auto& allow = server.tools.allow;
  return allow && std::any_of(allow->begin(), allow->end(), [](const std::string& name) {
           return name.find_first_of("*?") != std::string::npos;
         });
}

Json copy_server(const ServerSpec& server, const Section& entry) {
  JsonObject out;
  if (const auto* stdio = std::get_if<StdioServer>(&server.link))
    copy_stdio(out, *stdio, entry);
  else
    copy_http(out, std::get<HttpServer>(server.link));
  if (server.start_timeout)
    out.add("startTimeoutMs", server.start_timeout->count());
  if (server.call_timeout)
    out.add("callTimeoutMs", server.call_timeout->count());
  if (!allows_by_pattern(server))
    out.add("includeTools", server.tools.allow);
  add_unless_empty(out, "excludeTools", server.tools.deny);
  copy_other_keys(out, server, entry);
  return out.json();
}

Json copy_switched_off(const Section& entry) {
  JsonObject out;
  out.add("enabled", false);
  for (const auto& member : entry.json().members())
    if (!member.key.equals("enabled") && !member.key.equals("disabled"))
      out.add(member);
  return out.json();
}

Json copy_value(const Field& field) {
  if (field.json().is_array()) {
    JsonArray elements;
    for (const auto& element : field.elements())
      elements.add(copy_value(element));
    return elements.json();
  }
  if (field.json().is_object()) {
    JsonObject members;
    for (const auto& member : field.json().members()) {
      const auto key = member.key.string();
      if (is_annotation(key))
        members.add(member);
      else
        members.add(key, copy_value(field.member(key, member.value)));
    }
    return members.json();
  }
  std::string text;
  if (field.json().is_string())
    append_json(text, field.text(InRoom::yes));
  else
    text = field.json().text();
  return Json::trusted(std::move(text));
}

} // namespace roomhost::config
