#include <roomhost/node/api/routes.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/version.hpp>
#include <roomhost/node/api/mcp_endpoint.hpp>
#include <roomhost/node/service/event_intake.hpp>

#include <algorithm>

namespace roomhost::serve {
namespace {

void mcp_post(Request& request) {
  request.node.mcp.post(request);
}

void mcp_get(Request& request) {
  request.node.mcp.listen(request);
}

void mcp_delete(Request& request) {
  request.node.mcp.end(request);
}

void show_metrics(Request& request) {
  request.node.intake.catch_up([&node = request.node, http = request.http] {
    node.host.start_queue([&node, http](const Result<StartQueueStatus>& starts) {
      http->attempt([&] {
        http->respond(200, "text/plain; version=0.0.4; charset=utf-8",
                      {node.render_metrics(starts ? *starts : StartQueueStatus{})});
      });
    });
  });
}

void show_health(Request& request) {
  request.http->respond_json(200, R"({"status":"ok"})");
}

void show_readiness(Request& request) {
  if (request.node.stopping)
    return request.http->refuse({Errc::unavailable, "the node is shutting down", true});
  if (const auto& health = request.node.storage_health)
    if (const auto stored = health(); !stored)
      return request.http->refuse(stored.error(), 503);
  show_health(request);
}

void show_node(Request& request) {
  const auto& root = request.node.workspace_root;
  JsonObject node;
  node.add("version", version());
  if (root)
    node.add("workspaceRoot", root->string());
  else
    node.add("workspaceRoot", JsonView{});
  request.http->respond_json(200, node.take());
}

void show_description(Request& request) {
  request.http->respond(200, "application/json", {.shared = api_description()});
}

/// Not for a new route.
constexpr Takes lenient(Takes takes = {}) {
  takes.ignores_the_rest = true;
  return takes;
}

constexpr auto no_scope = std::nullopt;

// They are tried in turn, so the busiest comes first.
constexpr auto route_table = std::to_array<Route>({
    {"POST", "/v1/rooms/{id}/mcp", Access::tenant, Scope::tools, Needs::sound_room, mcp_post,
     lenient({.body = true})},
    {"GET", "/v1/rooms/{id}/mcp", Access::tenant, Scope::tools, Needs::room, mcp_get, lenient()},
    {"DELETE", "/v1/rooms/{id}/mcp", Access::tenant, Scope::tools, Needs::room, mcp_delete,
     lenient()},
    {"POST", "/v1/rooms/{id}/tools/{name}", Access::tenant, Scope::tools, Needs::sound_room,
     call_tool, lenient({.body = true})},
    {"GET", "/v1/rooms/{id}/tools", Access::tenant, Scope::tools, Needs::sound_room, list_tools,
     lenient({"limit cursor"})},
    {"POST", "/v1/rooms/{id}/turns", Access::tenant, Scope::prompt, Needs::sound_room, post_turn,
     lenient({.body = true, .list = "images", .item_members = "data mimeType"})},
    {"GET", "/v1/rooms/{id}/turns", Access::tenant, Scope::read, Needs::room, list_turns,
     lenient({"limit cursor"})},
    {"GET", "/v1/rooms/{id}/turns/{n}", Access::tenant, Scope::read, Needs::room, show_turn,
     lenient()},
    {"POST", "/v1/rooms/{id}/turns/{n}/cancel", Access::tenant, Scope::prompt, Needs::room,
     cancel_turn, lenient()},
    {"POST",
     "/v1/rooms/{id}/turns/{n}/steer",
     Access::tenant,
     Scope::prompt,
     Needs::room,
     steer_turn,
     {.body = true}},
    {"GET",
     "/v1/rooms/{id}/journal",
     Access::tenant,
     Scope::read,
     Needs::room,
     show_journal,
     {"after before turn limit"}},
    {"GET", "/v1/rooms/{id}/questions", Access::tenant, Scope::read, Needs::room, list_questions},
    {"GET", "/v1/rooms/{id}/usage", Access::tenant, Scope::read, Needs::room, show_room_usage},
    {"POST", "/v1/rooms/{id}/cancel", Access::tenant, Scope::prompt, Needs::room,
     cancel_active_turn, lenient()},
    {"GET", "/v1/rooms/{id}/messages", Access::tenant, no_scope, Needs::sound_room, show_messages,
     lenient({"limit cursor"})},
    {"POST", "/v1/rooms/{id}/reset", Access::tenant, no_scope, Needs::room, reset_room, lenient()},
    {"POST", "/v1/rooms/{id}/answers/{question}", Access::tenant, Scope::answer, Needs::room,
     answer_question, lenient({.body = true})},
    {"GET",
     "/v1/rooms/{id}/files",
     Access::tenant,
     Scope::files,
     Needs::workspace,
     get_file,
     {"limit cursor"}},
    {"PUT",
     "/v1/rooms/{id}/files",
     Access::tenant,
     Scope::files,
     Needs::workspace,
     put_file,
     {.body = true}},
    {"GET",
     "/v1/rooms/{id}/files/{path}",
     Access::tenant,
     Scope::files,
     Needs::workspace,
     get_file,
     {"limit cursor"}},
    {"PUT",
     "/v1/rooms/{id}/files/{path}",
     Access::tenant,
     Scope::files,
     Needs::workspace,
     put_file,
     {.body = true}},
    {"DELETE",
     "/v1/rooms/{id}/files/{path}",
     Access::tenant,
     Scope::files,
     Needs::workspace,
     delete_file,
     {"recursive"}},
    {"GET",
     "/v1/rooms/{id}/turns/{n}/diff",
     Access::tenant,
     Scope::files,
     Needs::workspace,
     show_turn_diff,
     {"patch"}},
    {"GET",
     "/v1/rooms/{id}/diff",
     Access::tenant,
     Scope::files,
     Needs::workspace,
     show_diff,
     {"from to patch"}},
    {"POST",
     "/v1/rooms/{id}/rewind",
     Access::tenant,
     no_scope,
     Needs::workspace,
     rewind_room,
     {.body = true}},
    {"POST",
     "/v1/rooms/{id}/fork",
     Access::admin,
     no_scope,
     Needs::workspace,
     fork_room,
     {.body = true}},
    {"GET", "/v1/rooms/{id}/events", Access::tenant, Scope::read, Needs::room, stream_room_events,
     lenient()},
    {"GET", "/v1/rooms/{id}", Access::tenant, Scope::read, Needs::room, show_room, lenient()},
    {"PUT", "/v1/rooms/{id}", Access::admin, no_scope, Needs::valid_id, put_room,
     lenient({.query = "secrets", .body = true})},
    {"DELETE", "/v1/rooms/{id}", Access::admin, no_scope, Needs::valid_id, delete_room, lenient()},
    {"GET", "/v1/rooms/{id}/spec", Access::admin, no_scope, Needs::room, show_spec, lenient()},
    {"POST", "/v1/rooms/{id}/start", Access::admin, no_scope, Needs::sound_room, start_room,
     lenient()},
    {"POST", "/v1/rooms/{id}/retire", Access::admin, no_scope, Needs::room, retire_room,
     lenient({.body = true})},
    {"POST", "/v1/rooms/{id}/token", Access::admin, no_scope, Needs::room, rotate_token, lenient()},
    {"POST",
     "/v1/rooms/{id}/tokens",
     Access::tenant,
     no_scope,
     Needs::room,
     create_token,
     {.body = true}},
    {"POST", "/v1/rooms/{id}/authorization-url", Access::admin, no_scope, Needs::room,
     open_authorization_url, lenient({.body = true})},
    {"GET", callback_path, Access::anyone, no_scope, Needs::nothing, finish_sign_in,
     lenient({"state code iss error error_description"})},
    {"GET", "/v1/rooms", Access::admin, no_scope, Needs::nothing, list_rooms,
     lenient({.query = "limit cursor label", .repeated = "label"})},
    {"GET",
     "/v1/usage",
     Access::admin,
     no_scope,
     Needs::nothing,
     show_usage,
     {"groupBy since until"}},
    {"GET", "/v1/events", Access::admin, no_scope, Needs::nothing, stream_all_events, lenient()},
    {"GET", "/v1/node", Access::admin, no_scope, Needs::nothing, show_node},
    {"GET", "/metrics", Access::admin, no_scope, Needs::nothing, show_metrics, lenient()},
    {"GET", "/healthz", Access::anyone, no_scope, Needs::nothing, show_health, lenient()},
    {"GET", "/readyz", Access::anyone, no_scope, Needs::nothing, show_readiness, lenient()},
    {"GET", "/openapi.json", Access::anyone, no_scope, Needs::nothing, show_description, lenient()},
    {"GET", "/", Access::anyone, no_scope, Needs::nothing, show_console, lenient()},
    {"GET", "/console/{file}", Access::anyone, no_scope, Needs::nothing, show_console_file,
     lenient()},
});

} // namespace

bool Route::answers(std::string_view asked) const {
  if (asked == method)
    return true;
  // A GET of `…/mcp` takes the session's stream from whoever has it.
  if (asked == "HEAD")
    return method == "GET" && handle != mcp_get;
  // HAProxy's checks use it unless told otherwise.
  return asked == "OPTIONS" && (handle == show_health || handle == show_readiness);
}

bool Route::is_upload() const {
  return handle == put_file;
}

bool is_upload(std::string_view method, std::string_view target) {
  std::array<std::string_view, 2> parameters;
  return method == "PUT" && std::ranges::any_of(route_table, [&](const Route& route) {
           return route.is_upload() &&
                  fits(route.path, target.substr(0, target.find('?')), parameters);
         });
}

std::span<const Route> routes() {
  return route_table;
}

bool fits(std::string_view pattern, std::string_view path,
          std::array<std::string_view, 2>& parameters) {
  parameters = {};
  if (path.size() > 2 && path.ends_with('/'))
    path.remove_suffix(1);
  for (auto& parameter : parameters) {
    const auto literal = pattern.find('{');
    if (literal == std::string_view::npos)
      break;
    if (!path.starts_with(pattern.substr(0, literal)))
      return false;
    path.remove_prefix(literal);
    parameter = pattern.substr(literal) == "{path}" ? path : path.substr(0, path.find('/'));
    if (parameter.empty())
      return false;
    path.remove_prefix(parameter.size());
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  return pattern == path;
}

} // namespace roomhost::serve
