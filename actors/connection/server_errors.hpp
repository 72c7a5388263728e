#pragma once

#include <roomhost/messages/mcp/client_wire.hpp>
#include <roomhost/transport/channel.hpp>

namespace roomhost {

/// Words what one server did wrong, for the operator: with its name, and without its secrets.
class ServerErrors {
public:
  ServerErrors(const ServerSpec& server, const Limits& limits);

  const std::shared_ptr<const Secrets>& secrets() const { return secrets_; }

  /// Each takes a clause about the server.
  Error about(Error clause) const;
  Error about(std::string clause) const { return about({Errc::server_failed, std::move(clause)}); }

  Error too_slow(std::string_view method) const;
  Error unreadable(Unreadable::Cause cause) const;

  /// The response's result if it is an object within the limit. A JSON-RPC error goes in
  /// `upstream`.
  Result<Json> result_of(mcp::Response response, std::string_view method) const;

private:
  const ServerSpec& server_;
  const Limits& limits_;
  std::shared_ptr<const Secrets> secrets_;
};

} // namespace roomhost
