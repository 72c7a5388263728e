#pragma once

#include <roomhost/node/api/request.hpp>
#include <roomhost/node/service/scoped_token.hpp>

#include <span>

namespace roomhost::serve {

enum class Access {
  anyone,
  /// The admin token, or the token of the room in the path.
  tenant,
  admin,
};

/// What must hold of the room in the path.
enum class Needs {
  nothing,
  valid_id,
  room,
  /// One whose spec fits the config, so that it can take work.
  sound_room,
  /// The same, for work that does not start it. A room's token needs `"files": true` as well.
  workspace,
};

/// What a route reads of a request. Names are separated by spaces.
struct Takes {
  std::string_view query;
  /// If so, its handler refuses the members that it does not know.
  bool body = false;
  /// A member of the body that is a list of objects, and the members that those have.
  std::string_view list;
  std::string_view item_members;
  /// Anything else is refused, unless the route was released when it still let that pass.
  bool ignores_the_rest = false;
  /// Those of `query` that may be repeated.
  std::string_view repeated;
};

struct Route {
  std::string_view method;
  /// As the OpenAPI document spells it.
  std::string_view path;
  Access access;
  /// What opens it to a scoped token, if anything does.
  std::optional<Scope> scope;
  Needs needs;
  void (*handle)(Request& request);
  Takes takes;

  /// Whether it answers that method, which may stand in for GET.
  bool answers(std::string_view asked) const;
  /// Its handler reads the body piece by piece, and has limits of its own.
  bool is_upload() const;
};

/// Dispatch, access and the labels of metrics all come from this one table.
std::span<const Route> routes();

/// Whether a path fits a route's, with or without a slash at its end. If so, `parameters` gets what
/// stands for its `{…}` parts. `{path}` stands for all the rest.
bool fits(std::string_view pattern, std::string_view path,
          std::array<std::string_view, 2>& parameters);

/// For `httpd::ServerHooks`.
bool is_upload(std::string_view method, std::string_view target);

/// The OpenAPI document.
std::string_view api_description();

/// One page of `GET /v1/rooms`.
struct RoomPage {
  std::vector<RoomId> ids;
  std::optional<RoomId> next;
  /// The statuses that other nodes gave, and why they gave none. The rest come from this node.
  std::map<RoomId, Json> known;
  std::map<RoomId, Error> unknown;
  /// It ends early at this size.
  std::size_t bytes = PageLimit::usual_bytes;
};

/// It refuses a request that is wrong, and calls `then` only while the request is not over.
void with_room_page(const Request& request, std::function<void(RoomPage)> then);
void send_room_page(const Request& request, RoomPage page);

/// The room's status, as a 201 if there is a token. `forked_at` is a turn of its parent's.
void answer_with_token(Services& node, const httpd::ExchangePtr& http, const RoomId& id,
                       const std::optional<std::string>& token,
                       std::optional<TurnId> forked_at = std::nullopt);

void list_rooms(Request& request);
void put_room(Request& request);
void show_room(Request& request);
void show_spec(Request& request);
void delete_room(Request& request);
void start_room(Request& request);
void retire_room(Request& request);
void reset_room(Request& request);

void rotate_token(Request& request);
void create_token(Request& request);

void post_turn(Request& request);
void list_turns(Request& request);
void show_turn(Request& request);
void cancel_turn(Request& request);
void cancel_active_turn(Request& request);
void show_messages(Request& request);
void answer_question(Request& request);
void steer_turn(Request& request);

void show_journal(Request& request);
void list_questions(Request& request);

/// So that no browser takes what a room has made for a page of the node's.
void mark_as_download(httpd::Exchange& http, std::string_view name);

void get_file(Request& request);
void put_file(Request& request);
void delete_file(Request& request);
void show_turn_diff(Request& request);
void show_diff(Request& request);
void rewind_room(Request& request);
void fork_room(Request& request);

void show_room_usage(Request& request);
void show_usage(Request& request);

void list_tools(Request& request);
void call_tool(Request& request);
void open_authorization_url(Request& request);

inline constexpr std::string_view callback_path = "/v1/oauth/callback";
void finish_sign_in(Request& request);

void stream_room_events(Request& request);
void stream_all_events(Request& request);

void show_console(Request& request);
void show_console_file(Request& request);

} // namespace roomhost::serve
