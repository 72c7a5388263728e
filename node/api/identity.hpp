#pragma once

#include <roomhost/node/api/routes.hpp>

namespace roomhost::serve {

/// Whose token a request has: the admin's, its room's, or one that either of them made.
struct Identity {
  bool admin = false;
  std::optional<ScopedToken> scoped;
};

/// The token in `Authorization`, or else in the query.
std::string_view token_of(const Request& request);

/// Fails unless the token opens the route in the request's room. With no route, any valid token
/// passes.
Result<Identity> identify(const Route* route, const Request& request, std::string_view admin_hash);

/// Whatever a request has under way ends with its token, which is not the admin's.
void end_with_token(const Request& request, const Identity& identity);

/// Refuses the files of a room to its own token, and to what that has made, unless its spec allows.
Result<void> check_file_access(const Room& room);

} // namespace roomhost::serve
