#include <roomhost/node/api/identity.hpp>

#include <roomhost/messages/to_json.hpp>

#include <fmt/format.h>

namespace roomhost::serve {
namespace {

constexpr Millis usual_token_life = std::chrono::hours{1};
constexpr Millis longest_token_life = std::chrono::days{7};

Result<Scopes> scopes_in(JsonView list) {
  const auto known = fmt::format("{}", fmt::join(scope_names, ", "));
  Scopes scopes;
  for (const auto& name : list.elements()) {
    const auto found = std::ranges::find(scope_names, name.string());
    if (found == scope_names.end())
      return bad_request(fmt::format("scopes has {}, which is none of {}",
                                     in_quotes(name.is_string() ? name.string() : name.text()),
                                     known));
    scopes.add(static_cast<Scope>(found - scope_names.begin()));
  }
  if (scopes.bits() == 0)
    return bad_request("scopes must be a list of one or more of " + known);
  return scopes;
}

Result<Millis> life_in(JsonView given) {
  if (given.missing())
    return usual_token_life;
  const Millis life{given.integer().value_or(0)};
  if (life < Millis{1} || life > longest_token_life)
    return bad_request(
        fmt::format("expiresInMs must be a whole number from 1 to {}", longest_token_life.count()));
  return life;
}

Result<ScopedToken> token_asked_for(Request& request, const Room& room) {
  const auto body = request.object_with({"scopes", "expiresInMs"});
  const auto scopes = body ? scopes_in((*body)["scopes"]) : body.error();
  const auto life = scopes ? life_in((*body)["expiresInMs"]) : scopes.error();
  if (!life)
    return life.error();
  if (scopes->has(Scope::files) && !request.admin)
    if (auto allowed = check_file_access(room); !allowed)
      return allowed.error();
  return ScopedToken{request.room, *scopes, request.admin, WallTime::clock::now() + *life};
}

} // namespace

void create_token(Request& request) {
  const auto& room = *request.node.rooms.find(request.room);
  const auto token = token_asked_for(request, room);
  if (!token)
    return request.http->refuse(token.error());
  JsonObject made;
  made.add("token", token->text(request.node.signing_key(room)));
  request.http->respond_json(201, made.add("expiresAt", rfc3339(token->expires_at)).take());
}

void rotate_token(Request& request) {
  const auto answer = [](httpd::Exchange& http, const std::string& token) {
    http.respond_json(200, JsonObject{}.add("token", token).take());
  };
  request.node.rooms.rotate_token(request.room, request.answering<std::string>(answer));
}

} // namespace roomhost::serve
