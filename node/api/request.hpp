#pragma once

#include <roomhost/messages/text.hpp>
#include <roomhost/node/api/event_frames.hpp>
#include <roomhost/node/service/rooms.hpp>
#include <roomhost/node/service/turn_history.hpp>
#include <roomhost/transport/http_server/exchange.hpp>

#include <charconv>
#include <filesystem>

namespace roomhost::serve {

class EventIntake;
class McpEndpoint;

/// What the routes work with.
struct Services {
  boost::asio::io_context& loop;
  Host& host;
  Rooms& rooms;
  TurnHistory& turns;
  McpEndpoint& mcp;
  SignIns& sign_ins;
  EventIntake& intake;
  UsageStore& usage;
  Log& log;
  std::function<std::string(const StartQueueStatus&)> render_metrics;
  /// Of the stream of every room's events.
  std::uint64_t event_origin = new_event_origin();
  bool stopping = false;
  /// Set in a cluster: the URL of the node that has the room, or nothing.
  std::function<std::string(const RoomStatus&)> owner_of;
  /// The config's `workspaceRoot`.
  std::optional<std::filesystem::path> workspace_root;
  /// If set, the node is ready only while this succeeds.
  std::function<Result<void>()> storage_health;
  EventSources event_sources;
  /// For the work on rooms' files, and what it must ask before each piece.
  std::shared_ptr<BlockingPool> file_pool;
  WorkspaceCheck admit_workspace;
  /// Set in a cluster.
  RoomOwner own_room;
  /// Signs scoped tokens, with the hash of their room's token. Every node of a cluster has the
  /// same.
  std::string signing_secret;

  std::string signing_key(const Room& room) const {
    return signing_secret + room.stored.token_hash;
  }
};

inline const std::string token_parameter = "access_token";

/// A request that was let in, with all of its body.
struct Request {
  Services& node;
  httpd::ExchangePtr http;
  /// The path's first and second parameters.
  RoomId room;
  std::string argument;
  std::map<std::string, std::string> query;
  bool admin = false;
  /// Set when the room exists.
  Grant grant;
  std::size_t json_depth = Json::default_depth;
  std::string body;
  /// The body, if it has been parsed already.
  std::optional<Result<Json>> parsed;
  /// Whether the room lets spans name its tools.
  bool names_tools = false;

  /// The parent for the spans of what it asks for.
  const TraceContext& trace() const { return http->span().context(); }

  /// As `EventSource` must send it. `Authorization` comes first.
  bool has_token_in_query() const {
    return query.contains(token_parameter) && http->header("Authorization").empty();
  }

  /// Whether that header lists the word, whatever else it lists.
  bool mentions(std::string_view header, std::string_view word) const;

  /// Takes the body, within the room's `jsonDepth`. A blank one stands for `if_blank`.
  Result<Json> json(std::string_view if_blank = "{}");
  /// The same, as an object that has no other keys.
  Result<Json> object_with(std::initializer_list<std::string_view> keys);

  /// Each value of a parameter that may be repeated. `query` has only the first.
  std::vector<std::string> all_of(const std::string& parameter) const;

  /// `?limit=`, from 1 to `most`.
  Result<std::size_t> limit(std::size_t usual, std::size_t most) const;

  /// A parameter that is `true` or `false`.
  Result<bool> flag(const std::string& parameter, bool usual) const;

  /// Cancels the operation if the client goes.
  void cancel_when_gone(Operation operation) const;

  /// A handler that refuses the request with an error, and gives a success to `answer`.
  template <class T, class Answer>
  Handler<T> answering(Answer answer) const {
    return [http = http, answer = std::move(answer)](Result<T> result) {
      http->attempt([&] {
        if (!result)
          http->refuse(result.error());
        else if constexpr (std::is_void_v<T>)
          answer(*http);
        else
          answer(*http, std::move(*result));
      });
    };
  }
};

inline Error bad_request(std::string detail) {
  return {Errc::invalid_request, std::move(detail)};
}

/// A member of a body that is `true` or `false`.
Result<bool> flag_in(JsonView body, const std::string& member, bool usual);

} // namespace roomhost::serve
