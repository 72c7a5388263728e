#include <roomhost/config/server_entry.hpp>

#include <roomhost/config/server_link.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace roomhost::config {
namespace {

const Keys allow_list_keys{"includeTools", "enabled_tools", "allowedTools"};
const Keys deny_list_keys{"excludeTools", "disabled_tools", "disabledTools"};
const Keys sign_in_keys{"authProviderType", "headersHelper"};

// clang-format off
const Keys entry_keys{
    "oauth", "auth", "scopes",
    "command", "args", "env", "cwd", "envFile", "url", "headers", "caFile", "type", "enabled",
    "disabled", "required", "prefix", "alwaysLoad", "startTimeoutMs", "callTimeoutMs",
    "includeTools", "excludeTools", "environment", "env_vars", "serverUrl", "httpUrl",
    "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var", "transportType",
    "transport", "timeout", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec",
    "enabled_tools", "allowedTools", "disabled_tools", "disabledTools", "tools", "sandboxEnabled",
    "era", "sampling", "elicitation", "roots", "network"};

/// Other clients' keys that change nothing about which server runs, or what it may do.
const Keys inert_entry_keys{
    "name", "description", "version", "gallery", "dev", "source", "settings", "trust", "_meta",
    "autoApprove", "alwaysAllow", "supports_parallel_tool_calls",
    "default_tools_approval_mode"};

/// Slips that spelling alone would not place, or would place wrongly.
const std::map<std::string_view, std::string_view> entry_key_synonyms{
    {"cmd", "command"}, {"arguments", "args"}, {"timeoutMs", "callTimeoutMs"}};
// clang-format on

bool looks_like_tool_filter(std::string_view key) {
  const auto lower = to_lower(key);
  const auto holds = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  const Keys words{"allow", "deny", "denied", "block", "clude", "abled", "filter"};
  return holds("tool") && std::any_of(words.begin(), words.end(), holds);
}

void check_entry_key(const Field& member) {
  const auto& key = member.key();
  if (is_among(key, entry_keys) || is_among(key, inert_entry_keys))
    return;
  if (is_among(key, sign_in_keys)) {
    if (!member.json().is_false())
      member.warn(R"(is not used: roomhost runs no helper. Put a token in "headers", or use )"
                  R"("oauth" or a resolver)");
    return;
  }
  if (const auto synonym = entry_key_synonyms.find(key); synonym != entry_key_synonyms.end())
    member.fail(fmt::format("unknown key; did you mean \"{}\"?", synonym->second));
  refuse_misspelling(member, entry_keys);
  if (looks_like_tool_filter(key))
    member.fail(R"(looks like a tool filter that would be dropped; write "includeTools" or )"
                R"("excludeTools")");
  member.warn("unknown key, which is ignored");
}

/// Gemini CLI lets `name(arguments)` stand for the tool `name`.
std::string listed_tool(const Field& element) {
  auto name = element.literal();
  if (const auto bracket = name.find('('); bracket != std::string::npos) {
    element.warn("stands for the whole tool: what is in brackets is not checked");
    name.resize(bracket);
  }
  return name;
}

ToolFilter read_entry_filter(const Section& entry) {
  auto keys = allow_list_keys;
  // In Codex, `tools` is a table of approval settings.
  if (entry["tools"].json().is_array() && entry["tools"].json().text() != R"(["*"])")
    keys.emplace_back("tools");

  ToolFilter filter;
  if (const auto allowed = entry.one_of(keys)) {
    auto& names = filter.allow.emplace();
    for (const auto& element : allowed.elements()) {
      names.push_back(listed_tool(element));
      if (names.back().find_first_of("*?") != std::string::npos)
        element.fail(R"(must be a tool's exact name; patterns go in "toolPolicy")");
    }
  }
  for (const auto key : deny_list_keys)
    for (const auto& element : entry[key].elements())
      filter.deny.push_back(listed_tool(element));
  return filter;
}

Millis longest_allowed(Millis Limits::*limit) {
  const auto keys = limit_keys();
  return Millis{std::find_if(keys.begin(), keys.end(), [&](const LimitKey& key) {
                  return key.member == LimitMember{limit};
                })->most};
}

/// Another client's timeout. Zero means none there, which becomes the longest that is allowed.
Millis client_timeout(const Field& field, bool in_seconds, Millis longest) {
  const auto number = field.json().number().value_or(-1);
  if (number < 0) {
    field.fail("must be a number that is not negative, without quotes");
    return longest;
  }
  const auto millis = in_seconds ? number * 1000 : number;
  if (number > 0 && millis <= static_cast<double>(longest.count()))
    return Millis{std::max(1L, std::lround(millis))};
  field.warn(fmt::format("is taken as {} ms, the longest that is allowed", longest.count()));
  return longest;
}

/// `keys` starts with roomhost's own.
std::optional<Millis> read_timeout(const Section& entry, const Keys& keys, Millis Limits::*limit,
                                   const Field& bare, bool bare_in_seconds) {
  const auto longest = longest_allowed(limit);
  if (const auto field = entry.one_of(keys)) {
    if (field.key() == keys.front())
      return Millis{field.whole_number(1, longest.count())};
    return client_timeout(field, field.key().ends_with("_sec"), longest);
  }
  if (!bare)
    return std::nullopt;
  const auto number = bare.json().number().value_or(0);
  const bool in_seconds = bare_in_seconds || number < 1000;
  if (number > 0)
    bare.warn(fmt::format(R"(has no unit, and is taken as {} {}; "{}" leaves no doubt)", number,
                          in_seconds ? "seconds" : "milliseconds", keys.front()));
  return client_timeout(bare, in_seconds, longest);
}

void read_timeouts(const Section& entry, BareTimeout meaning, ServerSpec& server) {
  const auto bare = entry["timeout"];
  const auto none = entry.member("timeout", {});
  const bool for_start = meaning == BareTimeout::start;
  server.start_timeout =
      read_timeout(entry, {"startTimeoutMs", "startup_timeout_sec", "startup_timeout_ms"},
                   &Limits::start_timeout, for_start ? bare : none, false);
  server.call_timeout =
      read_timeout(entry, {"callTimeoutMs", "tool_timeout_sec"}, &Limits::call_timeout,
                   for_start ? none : bare, meaning == BareTimeout::call_in_seconds);
}

std::optional<Era> read_era(const Field& field, const ServerSpec& server) {
  const auto era = field.literal();
  if (!field || era == "auto")
    return std::nullopt;
  if (era != "legacy" && era != "modern")
    field.fail(R"(must be one of "auto", "legacy", "modern")");
  const auto* http = std::get_if<HttpServer>(&server.link);
  if (era == "modern" && http != nullptr && http->transport == HttpTransport::sse)
    field.fail(R"(cannot be "modern" over HTTP+SSE, which that era does not have)");
  return era == "modern" ? Era::modern : Era::legacy;
}

} // namespace

const Keys& server_keys() {
  return entry_keys;
}

bool is_switched_off(const Section& entry) {
  const auto enabled = entry["enabled"];
  const auto disabled = entry["disabled"];
  if (enabled && disabled && enabled.flag(true) == disabled.flag(false))
    entry.fail(R"("enabled" and "disabled" contradict each other; keep one)");
  return !enabled.flag(true) || disabled.flag(false);
}

ServerSpec read_server(std::string name, const Section& entry, BareTimeout bare_timeout) {
  if (trim(name).empty() || printable(name) != name)
    entry.fail("a server's name must not be blank or hold a control character");
  for (const auto& member : entry.members())
    if (!entry.reading().error())
      check_entry_key(member);
  if (const auto sandboxed = entry["sandboxEnabled"]; sandboxed.flag(false))
    sandboxed.fail(R"(VS Code's sandbox cannot be applied; remove this key, and set roomhost's )"
                   R"(own "sandbox")");

  entry.reading().take_secrets(); // Those so far are not this server's.
  ServerSpec server{std::move(name), read_link(entry)};
  server.secrets = entry.reading().take_secrets();
  server.required = entry["required"].flag(server.required);
  server.prefix = entry["prefix"].flag(server.prefix);
  server.always_load = entry["alwaysLoad"].flag(server.always_load);
  server.era = read_era(entry["era"], server);
  server.sampling = entry["sampling"].flag(server.sampling);
  server.elicitation = entry["elicitation"].flag(server.elicitation);
  server.roots = entry["roots"].flag(server.roots);
  server.tools = read_entry_filter(entry);
  read_timeouts(entry, bare_timeout, server);
  return server;
}

} // namespace roomhost::config
