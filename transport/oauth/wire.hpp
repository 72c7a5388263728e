#pragma once

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/json/json.hpp>

#include <map>
#include <set>

// OAuth's texts: challenges, forms, and where metadata is found.

namespace roomhost::oauth {

using Scopes = std::set<std::string>;
using Form = std::map<std::string, std::string>;

Scopes read_scopes(std::string_view text);
std::string scope_text(const Scopes& scopes);
/// The strings in a JSON array.
std::set<std::string> read_names(JsonView array);

/// The `Bearer` part of a `WWW-Authenticate` header.
struct Challenge {
  bool bearer = false;
  std::string error;
  std::string metadata_url;
  Scopes scopes;

  bool operator==(const Challenge&) const = default;
};

Challenge read_challenge(std::string_view header);

std::string form_escape(std::string_view text);
/// Leaves out what is empty.
std::string encode_form(const Form& form);
/// Empty if the text is malformed, or has a key twice.
Form decode_form(std::string_view text);

/// The server's URL with no query, user or slash at its end (RFC 8707).
std::string canonical_resource(const HttpUrl& server);
/// Whether a token for `resource` is one for `server`: same origin, and at or above its path.
bool resource_covers(std::string_view resource, const HttpUrl& server);

/// Where to look, in order.
std::vector<std::string> resource_metadata_urls(const HttpUrl& server);
std::vector<std::string> issuer_metadata_urls(const HttpUrl& issuer);

/// Byte for byte, apart from the slash after a bare origin, on which real servers disagree.
bool same_issuer(std::string_view one, std::string_view other);

} // namespace roomhost::oauth
