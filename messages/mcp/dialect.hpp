#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/mcp/client_wire.hpp>
#include <roomhost/messages/mcp/headers.hpp>
#include <roomhost/messages/mcp/tool_listing.hpp>
#include <roomhost/messages/trace_context.hpp>

namespace roomhost::mcp {

struct ClientRequest {
  std::string text;
  /// Only a modern request over HTTP has any.
  Headers headers;
};

/// What a caller asks of a server, in the server's own names.
struct RelayedRequest {
  Method method = Method::call_tool;
  std::string_view tool;
  /// For any other method than `call_tool`: its `params`.
  JsonView arguments;
  /// The request's id is its progress token too.
  bool wants_progress = false;
  const CallContext* context = nullptr;
  /// Of the round before, if the room played it.
  JsonView input_responses;
  JsonView request_state;
  /// When set, it goes into `_meta` in place of the caller's.
  const TraceContext* trace = nullptr;
};

struct ReadResult {
  /// The same in every era.
  Json result;
  bool wants_input = false;
};

/// How roomhost speaks to one server, in the era of its last greeting. The spec outlives it.
class Dialect {
public:
  explicit Dialect(const ServerSpec& server)
      : server_{server}, over_http_{std::holds_alternative<HttpServer>(server.link)} {}

  // The two ways to begin, which need no greeting.
  ClientRequest discover(RequestId id) const;
  std::string initialize(RequestId id, std::string_view revision) const;
  static std::string initialized();

  void adopt(Greeting greeting) { greeting_ = std::move(greeting); }
  const Greeting& greeting() const { return greeting_; }
  /// Whether the server keeps a session, in which it sends requests and changes unasked.
  bool has_session() const { return greeting_.era == Era::legacy; }
  /// Some servers of the legacy era have tools that they forget to declare.
  bool may_have_tools() const { return greeting_.tools || has_session(); }

  /// Takes note of the headers that calls of these tools need. Returns those that can be called,
  /// and adds a clause about the server to `left_out` for each of the others.
  ServerTools admit(ServerTools tools, std::vector<std::string>& left_out);

  ClientRequest list_tools(RequestId id, JsonView cursor) const;
  ClientRequest relay(RequestId id, const RelayedRequest& request) const;
  /// Empty where closing the request says it.
  std::string cancellation(RequestId id) const;

  // In a session.
  ClientRequest subscribe(RequestId id, std::string_view uri, bool wanted) const;
  ClientRequest set_log_level(RequestId id, Severity level) const;

  // With none.
  bool has_changes_to_listen_for(const std::set<std::string>& uris) const;
  ClientRequest listen(RequestId id, const std::set<std::string>& uris) const;

  /// An error's detail is a clause about the server.
  Result<ReadResult> read_result(Json result) const;
  /// Whether the server refused the request unread, because what it said of itself has changed.
  bool is_outdated_by(JsonView error) const;

private:
  ClientRequest own_request(RequestId id, std::string_view method, JsonObject params) const;
  ClientRequest modern_request(RequestId id, std::string_view method, JsonObject params,
                               JsonObject meta, JsonView capabilities) const;
  ClientRequest relay_modern(RequestId id, const RelayedRequest& request) const;

  const ServerSpec& server_;
  bool over_http_;
  Greeting greeting_;
  std::map<std::string, HeaderParams, std::less<>> header_params_;
};

} // namespace roomhost::mcp
