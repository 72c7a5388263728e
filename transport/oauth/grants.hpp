#pragma once

#include <roomhost/transport/oauth/discovery.hpp>

// Getting a client id and tokens from an authorization server.

namespace roomhost::oauth {

/// The secret or the key, whichever the spec has.
const std::string& configured_proof(const OAuthSpec& spec);

/// The client that the spec describes, if it has one that this authorization server takes.
std::optional<Client> configured_client(const OAuthSpec& spec, const Authority& authority);

/// A client that may ask for `scopes`.
Outcome<Client> register_client(Task& task, const Authority& authority, std::string redirect_url,
                                Scopes scopes);

/// `session` with new tokens, for the grant that `form` describes. Fails with `credentials_refused`
/// when asking again in the same way cannot help.
Outcome<Session> request_tokens(Task& task, Session session, Form form);

/// The scopes to ask for: `earlier`, and what the spec or else the server wants now.
Result<Scopes> wanted_scopes(const OAuthSpec& spec, const Authority& authority,
                             const Challenge& challenge, Scopes earlier);

} // namespace roomhost::oauth
