#pragma once

#include <roomhost/messages/relay.hpp>

namespace roomhost {

struct CallRequest;
class ClientChannel;

/// A message from an MCP client, with the parts that roomhost reads, found in one pass. Each is
/// absent if the message does not have it.
struct ClientMessage {
  /// `revision_header` is HTTP's `MCP-Protocol-Version`.
  explicit ClientMessage(Json message, std::string_view revision_header = {});

  /// What keeps this from being a JSON-RPC message, if anything.
  std::optional<std::string_view> flaw() const;
  bool is_request() const { return id.present() && method.present(); }
  /// Absent unless a response could carry it.
  JsonView usable_id() const;

  /// What to ask of the room, with no context yet. An error says what is wrong with the params.
  Result<CallRequest> call(Method asked) const;
  Result<void> check_first_page() const;
  /// The part of `_meta` that is not about this hop, with the trace that HTTP's headers name.
  /// Absent if there is none.
  Result<Json> onward_meta(const ClientChannel& channel) const;

  Json json;
  JsonView jsonrpc, id, method, params, result, error;
  // In `params`.
  JsonView name, uri, arguments, cursor, input_responses, request_state, meta;
  // In `params._meta`.
  JsonView progress_token, revision, capabilities, log_level, client_info;
  bool has_onward_meta = false;
  /// Whether it is of the era that has no `initialize`, well formed or not.
  bool modern = false;
};

/// Whether the value can be a request's id or a progress token.
bool is_id_or_token(JsonView value);

/// A copy of those of a client's capabilities that a room relays.
Result<Json> relayed_capabilities(JsonView declared);

} // namespace roomhost
