#pragma once

#include <roomhost/transport/oauth/task.hpp>

namespace roomhost::oauth {

/// What a server and its authorization server say of themselves.
struct Authority {
  TokenSource source;
  /// Those that the server supports.
  Scopes scopes;
  /// The authorization server's.
  Json metadata;
  /// Neither has metadata, so the endpoints are the defaults of MCP 2025-03-26, if they exist.
  bool guessed = false;

  bool lists(std::string_view key, const std::string& name) const {
    return read_names(metadata[key]).contains(name);
  }
};

/// For an error: "set oauth.issuer to ...", with nothing of the URL that may be secret.
std::string issuer_advice(std::string_view issuer);

/// Follows a challenge that came from the address `peer`. Nothing if the server shows no sign of
/// OAuth.
Outcome<std::optional<Authority>> discover(Task& task, const HttpServer& server, std::string peer,
                                           Challenge challenge);

} // namespace roomhost::oauth
