#include <roomhost/node/api/identity.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/service/tokens.hpp>
#include <roomhost/transport/alarm.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

Error token_has_expired() {
  return {Errc::unauthorized, "the token has expired"};
}

/// Nothing if it is no such token, or if its room or its room's token is gone.
std::optional<ScopedToken> verified(std::string_view text, const Services& node) {
  auto token = ScopedToken::claimed_by(text);
  const auto* room = token ? node.rooms.find(token->room) : nullptr;
  return room && same_hash(text, token->text(node.signing_key(*room))) ? token : std::nullopt;
}

Result<Identity> identify_scoped(ScopedToken token, const Route* route, const RoomId& room) {
  if (token.expires_at <= WallTime::clock::now())
    return token_has_expired();
  if (route && (token.room != room || !route->scope))
    return Error{Errc::forbidden, "a scoped token does not open this"};
  if (route && !token.scopes.has(*route->scope))
    return Error{Errc::forbidden,
                 fmt::format("this needs a token with the scope {}",
                             scope_names.at(static_cast<std::size_t>(*route->scope)))};
  return Identity{false, std::move(token)};
}

} // namespace

std::string_view token_of(const Request& request) {
  if (request.has_token_in_query())
    return request.query.at(token_parameter);
  constexpr std::string_view scheme = "bearer ";
  const auto credentials = request.http->header("Authorization");
  return to_lower(credentials.substr(0, scheme.size())) == scheme
             ? trim(credentials.substr(scheme.size()))
             : std::string_view{};
}

Result<Identity> identify(const Route* route, const Request& request, std::string_view admin_hash) {
  const auto text = token_of(request);
  auto scoped = verified(text, request.node);
  // URLs end up in proxies' logs and browsers' histories.
  if (request.has_token_in_query() && (!scoped || !scoped->scopes.has_only(Scope::read)))
    return Error{Errc::unauthorized,
                 "access_token must be a valid token whose only scope is read; any other needs "
                 "Authorization: Bearer"};
  if (scoped)
    return identify_scoped(std::move(*scoped), route, request.room);
  auto& rooms = request.node.rooms;
  const auto hash = sha256_hex(text);
  if (same_hash(hash, admin_hash))
    return Identity{true};
  const auto* room = rooms.find(request.room);
  if (room && route->access == Access::tenant && same_hash(hash, room->stored.token_hash))
    return Identity{};
  if (!rooms.any_has_token(hash))
    return Error{Errc::unauthorized, "this needs Authorization: Bearer with a valid token"};
  // The same words, whether or not the room is there.
  if (route)
    return Error{Errc::forbidden, "a room's token does not open this"};
  return Identity{};
}

void end_with_token(const Request& request, const Identity& identity) {
  auto* http = request.http.get();
  auto cut_off = [http] {
    http->cut_off({Errc::unauthorized, "the token has been replaced, or its room deleted"});
  };
  http->hold(std::make_shared<std::stop_callback<decltype(cut_off)>>(request.grant, cut_off));
  if (!identity.scoped)
    return;
  const auto expiry = std::make_shared<Alarm>(request.node.loop);
  expiry->set(identity.scoped->expires_at - WallTime::clock::now(),
              [http] { http->cut_off(token_has_expired()); });
  http->hold(expiry);
}

Result<void> check_file_access(const Room& room) {
  if (room.settings() && room.settings()->files)
    return {};
  return Error{Errc::forbidden, R"(a room's token opens this only if its spec has "files": true)"};
}

} // namespace roomhost::serve
