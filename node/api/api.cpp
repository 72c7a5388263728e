#include <roomhost/node/api/api.hpp>

#include <roomhost/messages/append.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/api/ignored.hpp>
#include <roomhost/transport/http_server/request_span.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>

#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// Of the log, for requests that need no token.
constexpr std::size_t strangers_lines_per_minute = 20;

/// Such a target is valid as it stands, and has no query.
bool is_plain_path(std::string_view target) {
  constexpr auto plain = boost::urls::unreserved_chars + '/';
  return target.starts_with('/') && std::all_of(target.begin(), target.end(), plain);
}

std::string percent_decoded(std::string_view text) {
  return text.find('%') == std::string_view::npos ? std::string{text}
                                                  : boost::urls::pct_string_view{text}.decode();
}

/// A tool's name may be hidden and a file's is content, so only ids and numbers are shown.
std::string path_for_span(const Route& route, const Request& request) {
  const std::array<std::string_view, 2> parameters{
      request.room.valid() ? request.room.value : httpd::redacted,
      whole_number(request.argument) ? request.argument : httpd::redacted};
  std::string path;
  auto rest = route.path;
  for (const auto parameter : parameters)
    if (const auto brace = rest.find('{'); brace != std::string_view::npos) {
      append(path, rest.substr(0, brace), parameter);
      rest.remove_prefix(rest.find('}') + 1);
    }
  return path.append(rest);
}

/// Finds the route, and gives the request the parameters of its path.
const Route* route_of(std::string_view path, Request& request) {
  const auto method = request.http->method();
  std::array<std::string_view, 2> parameters;
  for (const auto& route : routes()) {
    if (!route.answers(method) || !fits(route.path, path, parameters))
      continue;
    request.room.value = percent_decoded(parameters[0]);
    request.argument = percent_decoded(parameters[1]);
    request.http->set_label(&route - routes().data() + 1);
    if (request.http->span().recorded() != nullptr)
      httpd::route_request_span(*request.http, route.path, path_for_span(route, request));
    return &route;
  }
  return nullptr;
}

void refuse_unrouted(httpd::Exchange& http, std::string_view path) {
  std::vector<std::string> methods;
  std::array<std::string_view, 2> parameters;
  for (const auto& route : routes())
    if (fits(route.path, path, parameters))
      methods.emplace_back(route.method);
  if (methods.empty())
    return http.refuse({Errc::not_found, "there is no such route; /openapi.json lists them"});
  const auto allowed = join(methods, ", ");
  http.add_header("Allow", allowed);
  http.refuse(bad_request("this path takes only " + allowed), 405);
}

Result<void> check_needs(Needs needs, const RoomId& id, const Room* room) {
  if (needs == Needs::nothing)
    return {};
  if (!id.valid())
    return bad_request("a room's id must match [A-Za-z0-9][A-Za-z0-9_.-]{0,127}");
  if (needs != Needs::valid_id && !room)
    return no_such_room(id);
  if (needs >= Needs::sound_room && !room->settings())
    return room->read->error();
  return {};
}

} // namespace

std::vector<RouteLabel> Api::labels() {
  std::vector<RouteLabel> labels{{"none", "none"}};
  for (const auto& route : routes())
    labels.push_back({std::string{route.method}, std::string{route.path}});
  return labels;
}

void Api::take(const httpd::ExchangePtr& http) {
  if (lets_in(*http))
    dispatch(http, false);
}

Result<const Route*> Api::route(Request& request) {
  const auto text = request.http->target();
  if (is_plain_path(text))
    return route_of(text, request);
  const auto target = boost::urls::parse_origin_form(text);
  if (!target)
    return bad_request("the request's target is not a valid path");
  const auto* route = route_of(target->encoded_path(), request);
  if (route && route->handle == finish_sign_in && request.http->method() == "GET")
    request.room = room_of_callback(target->encoded_query()).value_or(RoomId{});
  if (route && target->has_query())
    for (const auto& parameter : target->params())
      request.query.emplace(parameter.key, parameter.value);
  return route;
}

void Api::dispatch(const httpd::ExchangePtr& http, bool admin) {
  Request request{services_, http};
  const auto found = Api::route(request);
  if (const auto allowed = found ? authorize(*found, request, admin) : found.error(); !allowed)
    return http->refuse(allowed.error());
  const auto* route = *found;
  if (!route)
    return refuse_unrouted(*http, http->target().substr(0, http->target().find('?')));
  if (!charge(*route, request, request.admin))
    return;
  if (route->method == "GET" || route->is_upload())
    return handle(*route, request);
  http->read_body([this, route, request = std::move(request)](std::string body) mutable {
    // The room may have gone while the body came.
    if (route->needs > Needs::valid_id && request.grant.stop_requested())
      return request.http->refuse(no_such_room(request.room));
    request.body = std::move(body);
    handle(*route, request);
  });
}

void Api::handle(const Route& route, Request& request) {
  const auto step = [&] {
    if (review(route, request))
      route.handle(request);
  };
  request.http->attempt(step, httpd::Reached::nothing);
}

bool Api::charge(const Route& route, const Request& request, bool admin) {
  if (route.access == Access::anyone)
    return true;
  const auto& room = request.room.value;
  const std::string_view credential = admin ? "(admin)" : std::string_view{room};
  // The admin must be able to stop a room that has all of its share.
  return route.access == Access::tenant
             ? request.http->charge_to(credential, room)
             : request.http->charge_to(credential, std::string{route.path} + room);
}

bool Api::review(const Route& route, Request& request) {
  const auto names = ignored_input(route, request);
  if (names.empty())
    return true;
  if (!route.takes.ignores_the_rest) {
    request.http->refuse(
        bad_request(fmt::format("{} {} does not take {}", route.method, route.path, names)));
    return false;
  }
  request.http->add_header(ignored_header, names);
  const bool stranger = route.access == Access::anyone;
  if (!stranger || may_log_for_a_stranger())
    log_.note(LogLevel::warn, fmt::format("{} {} ignored {}", route.method, route.path, names),
              stranger ? RoomId{} : request.room);
  return true;
}

bool Api::may_log_for_a_stranger() {
  if (const auto now = std::chrono::steady_clock::now(); now >= strangers_period_end_) {
    strangers_period_end_ = now + std::chrono::minutes{1};
    strangers_lines_ = 0;
  }
  return ++strangers_lines_ <= strangers_lines_per_minute;
}

Result<void> Api::authorize(const Route* route, Request& request, bool admin) const {
  if (route && route->access == Access::anyone)
    return {};
  const auto identity = admin ? Identity{true} : identify(route, request);
  if (!identity)
    return identity.error();
  request.admin = identity->admin;
  if (!route)
    return {};
  auto& rooms = services_.rooms;
  auto* room = rooms.find(request.room);
  if (room) {
    rooms.make_known(*room);
    request.grant = room->grant(request.admin);
    if (const auto* settings = room->settings()) {
      request.json_depth = settings->limits.json_depth;
      request.names_tools = settings->tool_names_in_activity;
    }
  }
  if (!request.admin)
    end_with_token(request, *identity);
  if (auto met = check_needs(route->needs, request.room, room); !met)
    return met;
  const bool from_admin = identity->scoped ? identity->scoped->made_by_admin : request.admin;
  return route->needs == Needs::workspace && !from_admin ? check_file_access(*room)
                                                         : Result<void>{};
}

} // namespace roomhost::serve
